/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The only file that knows how kernels differ. HAVE_NAME is defined if
 * probes/name.c compiles: stable kernels take backports, so numbers can lie.
 */
#ifndef FICKLE_COMPAT_H
#define FICKLE_COMPAT_H

#include <linux/blkdev.h>
#include <linux/hrtimer.h>

#include "probed.h"
#include "probes/uring_headers.h"

/* Timers */

#ifndef HAVE_HRTIMER_SETUP
static inline void
hrtimer_setup(struct hrtimer *timer,
	      enum hrtimer_restart (*fired)(struct hrtimer *), clockid_t clock,
	      enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fired;
}
#endif

/* Character devices */

#ifndef HAVE_COPY_SPLICE_READ
#define copy_splice_read generic_file_splice_read
#endif

/* Block devices */

/* The parameters of ->open and ->release; the first is always called @node. */
#ifdef BLK_OPEN_READ
#define FICKLE_DISK_OPEN_ARGS struct gendisk *node, blk_mode_t mode
#define FICKLE_DISK_RELEASE_ARGS struct gendisk *node
#define fickle_opened_disk(node) (node)
#else
#define FICKLE_DISK_OPEN_ARGS struct block_device *node, fmode_t mode
#define FICKLE_DISK_RELEASE_ARGS struct gendisk *node, fmode_t mode
#define fickle_opened_disk(node) ((node)->bd_disk)
#endif

#define FICKLE_MAX_ZEROES_SECTORS (UINT_MAX >> (SECTOR_SHIFT + 1))

/* A bio-based disk with a write cache, FUA, NOWAIT, discard and zeroing. */
static inline struct gendisk *fickle_alloc_gendisk(unsigned int unit)
{
#ifdef HAVE_DISK_LIMITS
	struct queue_limits limits = {
		.physical_block_size = unit,
		.discard_granularity = unit,
		.max_hw_discard_sectors = FICKLE_MAX_ZEROES_SECTORS,
		.max_write_zeroes_sectors = FICKLE_MAX_ZEROES_SECTORS,
#ifdef BLK_FEAT_WRITE_CACHE
		.features = BLK_FEAT_WRITE_CACHE | BLK_FEAT_FUA |
			    BLK_FEAT_NOWAIT,
#endif
	};
	struct gendisk *disk = blk_alloc_disk(&limits, NUMA_NO_NODE);

	if (IS_ERR(disk))
		return disk;
#else
	struct gendisk *disk = blk_alloc_disk(NUMA_NO_NODE);

	if (!disk)
		return ERR_PTR(-ENOMEM);
	blk_queue_physical_block_size(disk->queue, unit);
	disk->queue->limits.discard_granularity = unit;
	blk_queue_max_discard_sectors(disk->queue, FICKLE_MAX_ZEROES_SECTORS);
	blk_queue_max_write_zeroes_sectors(disk->queue,
					   FICKLE_MAX_ZEROES_SECTORS);
#endif
#ifndef BLK_FEAT_WRITE_CACHE
	blk_queue_write_cache(disk->queue, true, true);
	blk_queue_flag_set(QUEUE_FLAG_NOWAIT, disk->queue);
	blk_queue_flag_set(QUEUE_FLAG_NONROT, disk->queue);
#endif
	return disk;
}

/* Sockets */

/* The last parameters of ->accept, a call that passes them on, and their file flags. */
#ifdef HAVE_PROTO_ACCEPT_ARG
#define FICKLE_ACCEPT_ARGS struct proto_accept_arg *arg
#define FICKLE_ACCEPT(ops, from, to) ((ops)->accept(from, to, arg))
#define FICKLE_ACCEPT_FLAGS (arg->flags)
#else
#define FICKLE_ACCEPT_ARGS int flags, bool kern
#define FICKLE_ACCEPT(ops, from, to) ((ops)->accept(from, to, flags, kern))
#define FICKLE_ACCEPT_FLAGS flags
#endif

/* Every kernel exports these, but newer ones declare them in a private header. */
struct sock;
struct sock *unix_peer_get(struct sock *sk);
long unix_inq_len(struct sock *sk);

/* io_uring */

static inline const void *fickle_uring_cmd_payload(struct io_uring_cmd *cmd)
{
#ifdef HAVE_URING_CMD_SQE
	return cmd->sqe->cmd;
#else
	return cmd->cmd;
#endif
}

/* @extra must be 0 unless the ring has room for it. */
static inline void fickle_uring_cmd_done(struct io_uring_cmd *cmd, int result,
					 u64 extra, unsigned int issue_flags)
{
#if defined(HAVE_URING_CMD_DONE32)
	if (extra)
		io_uring_cmd_done32(cmd, result, extra, issue_flags);
	else
		io_uring_cmd_done(cmd, result, issue_flags);
#elif defined(HAVE_URING_CMD_DONE_FLAGS)
	io_uring_cmd_done(cmd, result, extra, issue_flags);
#else
	io_uring_cmd_done(cmd, result, extra);
#endif
}

/* Defines @name, for io_uring_cmd_complete_in_task(), to call @fn(cmd, flags). */
#if defined(HAVE_URING_CMD_FROM_TW)
#define FICKLE_URING_TASK_WORK(name, fn)                            \
	static void name(struct io_tw_req req, io_tw_token_t token) \
	{                                                           \
		fn(io_uring_cmd_from_tw(req),                       \
		   IO_URING_CMD_TASK_WORK_ISSUE_FLAGS);             \
	}
#elif defined(HAVE_URING_CMD_DONE32) || defined(HAVE_URING_CMD_DONE_FLAGS)
#define FICKLE_URING_TASK_WORK(name, fn)                               \
	static void name(struct io_uring_cmd *cmd, unsigned int flags) \
	{                                                              \
		fn(cmd, flags);                                        \
	}
#else
#define FICKLE_URING_TASK_WORK(name, fn)           \
	static void name(struct io_uring_cmd *cmd) \
	{                                          \
		fn(cmd, IO_URING_F_UNLOCKED);      \
	}
#endif

static inline int fickle_uring_cmd_import(struct io_uring_cmd *cmd, u64 address,
					  u32 length, int direction,
					  struct iov_iter *iter,
					  unsigned int issue_flags)
{
#ifdef HAVE_URING_CMD_IMPORT_FLAGS
	return io_uring_cmd_import_fixed(address, length, direction, iter, cmd,
					 issue_flags);
#else
	return io_uring_cmd_import_fixed(address, length, direction, iter, cmd);
#endif
}

#ifdef HAVE_URING_CMD_CANCEL
#define FICKLE_URING_F_CANCEL IO_URING_F_CANCEL
#else
#define FICKLE_URING_F_CANCEL 0
#endif

/*
 * Asks to be called with FICKLE_URING_F_CANCEL if the ring goes away, and
 * returns whether that will happen. A polled ring waits for its requests first.
 */
static inline bool fickle_uring_cmd_cancelable(struct io_uring_cmd *cmd,
					       unsigned int issue_flags)
{
#ifdef HAVE_URING_CMD_CANCEL
	if (!(issue_flags & IO_URING_F_IOPOLL)) {
		io_uring_cmd_mark_cancelable(cmd, issue_flags);
		return true;
	}
#endif
	return false;
}

/*
 * Would io_uring cancel this request now, if it could? It waits for all requests
 * when their ring is closed, their task calls exec, or their SQPOLL thread ends.
 */
static inline bool fickle_uring_cmd_abandoned(struct io_uring_cmd *cmd)
{
#ifdef CONFIG_IO_URING
	struct io_kiocb *req = cmd_to_io_kiocb(cmd);
#ifdef HAVE_URING_REQ_TCTX
	struct task_struct *task = req->tctx->task;
#else
	struct task_struct *task = req->task;
#endif
	struct io_uring_task *context = READ_ONCE(task->io_uring);

	if (percpu_ref_is_dying(&req->ctx->refs))
		return true;
	if (!context ||
	    !(task->in_execve || (req->ctx->flags & IORING_SETUP_SQPOLL)))
		return false;
#ifdef HAVE_URING_IN_CANCEL
	return atomic_read(&context->in_cancel);
#else
	return atomic_read(&context->in_idle);
#endif
#else
	return false;
#endif
}

#endif
