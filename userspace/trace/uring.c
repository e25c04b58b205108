// SPDX-License-Identifier: GPL-2.0-only
/*
 * io_uring, read from the program's own mappings of its rings. A program looks for
 * completions without a call, so a watchpoint on the ring's tail tells when it does.
 * Where there can be none, a completion is taken to be seen as soon as it is posted.
 */
#include <liburing.h>

#include "trace/async.h"
#include "trace/files.h"
#include "trace/internal.h"
#include "trace/syscalls.h"
#include "trace/tracee.h"

/* Newer than the oldest headers that we build with. */
#define SQE_SKIP_SUCCESS (1U << 6)
#define SQE_ADDR3 6 /* as an index of 64-bit words */
#define SETUP_SQE128 (1U << 10)
#define SETUP_CQE32 (1U << 11)
#define SETUP_NO_MMAP (1U << 14)
#define SETUP_NO_SQARRAY (1U << 16)
#define SETUP_KNOWN ((1U << 18) - 1)
#define OP_MSG_RING 40
#define OP_FSETXATTR 41
#define OP_SETXATTR 42
#define OP_FTRUNCATE 55
#define OP_BIND 56
#define OP_WRITEV_FIXED 61
#define LAST_KNOWN_OP 64
#define MSG_SEND_FD 1
#define REGISTER_RESIZE_RINGS 33
#define REGISTER_BY_INDEX (1U << 31)
#define MAX_FIXED_FILES (1U << 20)
#define PAGE 4096ULL

struct ring {
	struct async_queue queue;
	struct io_uring_params params;
	uint64_t inode;
	uint64_t rings, sqes; /* addresses */
	uint32_t submitted, completed; /* how far we have read each */
	bool in_chain;
	GArray *fixed; /* our copies of its registered files, or 0 */
};

static uint32_t read_index(const struct ring *ring, pid_t thread,
			   uint64_t offset, uint32_t otherwise)
{
	tracee_read(thread, ring->rings + offset, &otherwise,
		    sizeof(otherwise));
	return otherwise;
}

static void stop_watching(struct ring *ring)
{
	struct process *process = ring->queue.process;

	if (ring->queue.watched) {
		tracee_watch(process->pid, 0);
		process->watched = false;
	}
	ring->queue.watched = false;
}

/* A watchpoint is one thread's, and others cannot be given one without a stop. */
static void start_watching(struct ring *ring)
{
	struct process *process = ring->queue.process;

	if (process->threaded || process->watched)
		return;
	process->watched = tracee_watch(process->pid,
					ring->rings + ring->params.cq_off.tail);
	ring->queue.watched = process->watched;
}

static bool has_calls(const struct async_queue *queue)
{
	for (GList *link = queue->pending.tail; link; link = link->prev)
		if (((struct async_request *)link->data)->request.row)
			return true;
	return queue->posted.length;
}

static void poll_ring(struct tracer *tracer, struct async_queue *queue,
		      pid_t thread)
{
	struct ring *ring = (struct ring *)queue;
	const struct io_uring_params *params = &ring->params;
	uint32_t tail =
		read_index(ring, thread, params->cq_off.tail, ring->completed);
	size_t size = params->flags & SETUP_CQE32 ? 32 : 16;
	struct io_uring_cqe cqe;

	if (tail - ring->completed > params->cq_entries) {
		tracer_missed(tracer, UNSEEN_RING,
			      "too many completions between two calls");
		ring->completed = tail - params->cq_entries;
	}
	for (; ring->completed != tail; ring->completed++)
		if (tracee_read(thread,
				ring->rings + params->cq_off.cqes +
					ring->completed % params->cq_entries *
						size,
				&cqe, sizeof(cqe)) &&
		    !(cqe.flags & IORING_CQE_F_MORE))
			async_post(tracer, queue, thread,
				   &(struct completion){ cqe.user_data, 0,
							 cqe.res,
							 ring->completed });
	if (queue->process->threaded)
		stop_watching(ring);
	async_see(tracer, queue,
		  !queue->watched || queue->process->looks ?
			  tail :
			  read_index(ring, thread, params->cq_off.head,
				     tail - params->cq_entries));
	if (!has_calls(queue))
		stop_watching(ring);
}

static void set_fixed(struct ring *ring, size_t index, int fd)
{
	int *slot;

	if (index >= ring->fixed->len)
		g_array_set_size(ring->fixed, index + 1);
	slot = &g_array_index(ring->fixed, int, index);
	if (*slot > 0)
		close(*slot);
	*slot = fd;
}

static void release_ring(struct async_queue *queue)
{
	struct ring *ring = (struct ring *)queue;

	stop_watching(ring);
	for (size_t i = 0; i < ring->fixed->len; i++)
		set_fixed(ring, i, 0);
	g_array_unref(ring->fixed);
}

static struct ring *ring_at(const struct tracer *tracer,
			    const struct request *request, size_t index)
{
	struct async_queue *queue = tracer->queues->pdata[index];

	return queue->poll == poll_ring && queue->process == request->process ?
		       (struct ring *)queue :
		       NULL;
}

static uint64_t inode_of(struct tracer *tracer, const struct request *request,
			 int fd)
{
	int copy = files_borrow(tracer, request, fd);
	struct stat status = {};

	if (copy >= 0) {
		fstat(copy, &status);
		close(copy);
	}
	return status.st_ino;
}

static struct ring *find_ring(struct tracer *tracer,
			      const struct request *request, int fd)
{
	uint64_t inode = tracer->queues->len ? inode_of(tracer, request, fd) :
					       0;

	for (size_t i = tracer->queues->len; i--;) {
		struct ring *ring = ring_at(tracer, request, i);

		if (ring && ring->inode == inode)
			return ring;
	}
	return NULL;
}

/* A call that names a ring by a registered index can mean only this one. */
static struct ring *only_ring(const struct tracer *tracer,
			      const struct request *request)
{
	struct ring *only = NULL;

	for (size_t i = 0; i < tracer->queues->len; i++) {
		struct ring *ring = ring_at(tracer, request, i);

		if (ring && only)
			return NULL;
		only = ring ?: only;
	}
	return only;
}

static void end_setup(struct tracer *tracer, struct request *request,
		      int64_t result)
{
	struct io_uring_params params;
	struct ring *ring;

	if (result < 0 || !tracee_read(request->thread, request->args[1],
				       &params, sizeof(params)))
		return;
	if (params.flags &
	    (IORING_SETUP_SQPOLL | SETUP_NO_MMAP | ~SETUP_KNOWN)) {
		tracer_missed(
			tracer, UNSEEN_RING,
			params.flags & IORING_SETUP_SQPOLL ?
				"io_uring_setup with IORING_SETUP_SQPOLL" :
			params.flags & SETUP_NO_MMAP ?
				"io_uring_setup with IORING_SETUP_NO_MMAP" :
				"io_uring_setup with a new flag");
		return;
	}
	ring = g_new0(struct ring, 1);
	ring->queue.process = request->process;
	ring->queue.poll = poll_ring;
	ring->queue.release = release_ring;
	ring->params = params;
	ring->inode = inode_of(tracer, request, (int)result);
	ring->fixed = g_array_new(false, true, sizeof(int));
	g_ptr_array_add(tracer->queues, ring);
}

void uring_end_map(struct tracer *tracer, struct request *request,
		   int64_t result)
{
	struct ring *ring = find_ring(tracer, request, (int)request->args[4]);

	if (!ring || result < 0)
		return;
	for (size_t i = tracer->queues->len; i--;) {
		struct ring *old = ring_at(tracer, request, i);

		/* That one has been unmapped, since its place is free. */
		if (old && old != ring &&
		    (old->rings == (uint64_t)result ||
		     old->sqes == (uint64_t)result))
			async_close(tracer, request->process, &old->queue);
	}
	if (request->args[5] == IORING_OFF_SQ_RING)
		ring->rings = result;
	else if (request->args[5] == IORING_OFF_SQES)
		ring->sqes = result;
}

static void register_files(struct tracer *tracer, const struct request *request,
			   struct ring *ring, uint64_t address, size_t first,
			   size_t count)
{
	for (size_t i = 0; i < count && first + i < MAX_FIXED_FILES; i++) {
		struct stat status;
		int fd = -1;

		tracee_read(request->thread, address + i * sizeof(fd), &fd,
			    sizeof(fd));
		if (fd == IORING_REGISTER_FILES_SKIP)
			continue;
		fd = fd < 0 ? -1 : files_borrow(tracer, request, fd);
		/* A copy of a socket or a pipe would keep it from closing. */
		if (fd >= 0 &&
		    (fstat(fd, &status) || S_ISSOCK(status.st_mode) ||
		     S_ISFIFO(status.st_mode))) {
			close(fd);
			fd = -1;
		}
		set_fixed(ring, first + i, fd);
	}
}

static void end_register(struct tracer *tracer, struct request *request,
			 int64_t result)
{
	struct ring *ring = find_ring(tracer, request, (int)request->args[0]);
	struct io_uring_rsrc_register all;
	struct io_uring_rsrc_update some;
	uint64_t address = request->args[2];

	/* Without a ring, it asks what the kernel can do. */
	if (result < 0 || (int)request->args[0] == -1)
		return;
	if (request->args[1] & REGISTER_BY_INDEX)
		ring = only_ring(tracer, request);
	if (!ring || (uint8_t)request->args[1] == REGISTER_RESIZE_RINGS) {
		tracer_missed(tracer, UNSEEN_RING, "io_uring_register");
		return;
	}
	switch ((uint8_t)request->args[1]) {
	case IORING_REGISTER_FILES:
		register_files(tracer, request, ring, address, 0,
			       request->args[3]);
		break;
	case IORING_REGISTER_FILES2:
		if (tracee_read(request->thread, address, &all, sizeof(all)) &&
		    all.data)
			register_files(tracer, request, ring, all.data, 0,
				       all.nr);
		break;
	case IORING_REGISTER_FILES_UPDATE:
	case IORING_REGISTER_FILES_UPDATE2:
		if (tracee_read(request->thread, address, &some, sizeof(some)))
			register_files(tracer, request, ring, some.data,
				       some.offset, result);
	}
}

static void mean(struct request *request, const char *row, const char *name,
		 const uint64_t args[6])
{
	request->row = syscall_named(row);
	request->call.name = name;
	memcpy(request->args, args, sizeof(request->args));
}

#define MEAN(row, name, ...) \
	mean(request, row, "io_uring " name, (uint64_t[6]){ __VA_ARGS__ })

/* The kernel takes the sum for the last byte, and only a sum of 0 for no end. */
static void take_range(const struct io_uring_sqe *sqe, struct call *call)
{
	uint64_t last = sqe->off + sqe->len;

	if ((int64_t)last <= 0 || last < sqe->off)
		return;
	call->offset = sqe->off / PAGE * PAGE;
	call->length = (last / PAGE + 1) * PAGE - call->offset;
}

static void translate(const struct io_uring_sqe *sqe, struct request *request)
{
	uint64_t fd = sqe->fd, address = sqe->addr, size = sqe->len;

	switch (sqe->opcode) {
	case IORING_OP_WRITE:
	case IORING_OP_WRITE_FIXED:
		MEAN("async write", "write", fd, address, size, sqe->off, 0,
		     sqe->rw_flags);
		break;
	case IORING_OP_WRITEV:
	case OP_WRITEV_FIXED:
		MEAN("pwritev2", "writev", fd, address, size, sqe->off, 0,
		     sqe->rw_flags);
		break;
	case IORING_OP_SPLICE:
		MEAN("async splice", "splice", fd, 0, size, sqe->off);
		break;
	case IORING_OP_FSYNC:
		if (sqe->fsync_flags & IORING_FSYNC_DATASYNC)
			MEAN("fdatasync", "fdatasync", fd);
		else
			MEAN("fsync", "fsync", fd);
		take_range(sqe, &request->call);
		break;
	case IORING_OP_SYNC_FILE_RANGE:
		MEAN("sync_file_range", "sync_file_range", fd);
		break;
	case IORING_OP_FALLOCATE:
		MEAN("fallocate", "fallocate", fd, size, sqe->off, address);
		break;
	case OP_FTRUNCATE:
		MEAN("ftruncate", "ftruncate", fd);
		break;
	case OP_FSETXATTR:
		MEAN("fsetxattr", "fsetxattr", fd);
		break;
	case OP_SETXATTR:
		MEAN("setxattr", "setxattr", ((const __u64 *)sqe)[SQE_ADDR3]);
		break;
	case OP_BIND:
		MEAN("bind", "bind", fd, address, sqe->addr2);
		break;
	case IORING_OP_OPENAT:
		MEAN("openat", "open", fd, address, sqe->open_flags);
		break;
	case IORING_OP_OPENAT2:
		MEAN("openat2", "open", fd, address, sqe->off);
		break;
	case IORING_OP_RENAMEAT:
		MEAN("renameat2", "rename", fd, address, size, sqe->addr2,
		     sqe->rename_flags);
		break;
	case IORING_OP_LINKAT:
		MEAN("linkat", "link", fd, address, size, sqe->addr2,
		     sqe->hardlink_flags);
		break;
	case IORING_OP_UNLINKAT:
		MEAN("unlinkat", "unlink", fd, address);
		break;
	case IORING_OP_MKDIRAT:
		MEAN("mkdirat", "mkdir", fd, address);
		break;
	case IORING_OP_SYMLINKAT:
		MEAN("symlinkat", "symlink", address, fd, sqe->addr2);
	}
}

/* Most of these put files into a ring that no descriptor leads to. */
static const char *why_unseen(const struct io_uring_sqe *sqe)
{
	switch (sqe->opcode) {
	case IORING_OP_OPENAT:
	case IORING_OP_OPENAT2:
		return sqe->file_index ? "IORING_OP_OPENAT into a fixed file" :
					 NULL;
	case IORING_OP_FILES_UPDATE:
		return "IORING_OP_FILES_UPDATE";
	case OP_MSG_RING:
		return sqe->addr == MSG_SEND_FD ? "IORING_MSG_SEND_FD" : NULL;
	default:
		return sqe->opcode > LAST_KNOWN_OP ? "a new opcode" : NULL;
	}
}

static void submit(struct tracer *tracer, const struct request *submitter,
		   struct ring *ring, const struct io_uring_sqe *sqe)
{
	struct async_request *async = g_new0(struct async_request, 1);
	struct request *request = &async->request;

	async->tag = sqe->user_data;
	async->expected = sqe->len;
	async->linked = ring->in_chain;
	async->drains = sqe->flags & IOSQE_IO_DRAIN;
	async->silent = sqe->flags & SQE_SKIP_SUCCESS;
	ring->in_chain = sqe->flags & (IOSQE_IO_LINK | IOSQE_IO_HARDLINK);
	request->fd = -1;
	translate(sqe, request);
	if (why_unseen(sqe)) {
		tracer_missed(tracer, UNSEEN_RING, why_unseen(sqe));
		request->row = NULL;
	}
	if (request->row && request->row->fd &&
	    (sqe->flags & IOSQE_FIXED_FILE)) {
		if ((size_t)sqe->fd < ring->fixed->len)
			request->fd = g_array_index(ring->fixed, int, sqe->fd);
		request->fd = request->fd > 0 ?
				      fcntl(request->fd, F_DUPFD_CLOEXEC, 0) :
				      -1;
		if (request->fd < 0)
			request->row = NULL;
	}
	async_submit(tracer, &ring->queue, submitter, async);
}

static void read_submissions(struct tracer *tracer,
			     const struct request *request, struct ring *ring)
{
	const struct io_uring_params *params = &ring->params;
	size_t size = params->flags & SETUP_SQE128 ? 128 : 64;
	pid_t thread = request->thread;
	uint32_t tail =
		read_index(ring, thread, params->sq_off.tail, ring->submitted);
	struct io_uring_sqe sqe;

	if (!ring->sqes || tail - ring->submitted > params->sq_entries)
		return;
	if (!ring->queue.pending.length)
		ring->completed = read_index(ring, thread, params->cq_off.tail,
					     ring->completed);
	for (; ring->submitted != tail; ring->submitted++) {
		uint32_t index = ring->submitted % params->sq_entries;

		if (!(params->flags & SETUP_NO_SQARRAY))
			index = read_index(ring, thread,
					   params->sq_off.array + 4ULL * index,
					   index);
		if (tracee_read(thread, ring->sqes + index * size, &sqe,
				sizeof(sqe)))
			submit(tracer, request, ring, &sqe);
	}
	ring->in_chain = false;
	if (has_calls(&ring->queue))
		start_watching(ring);
}

/* The descriptor may be a registered one, so look at all of the process's rings. */
static bool begin_enter(struct tracer *tracer, struct request *request)
{
	bool known = false;

	for (size_t i = 0; i < tracer->queues->len; i++) {
		struct ring *ring = ring_at(tracer, request, i);

		known |= !!ring;
		if (ring && request->args[1])
			read_submissions(tracer, request, ring);
	}
	if (!known)
		tracer_missed(tracer, UNSEEN_RING,
			      "io_uring_enter on a ring of another process");
	return true;
}

/* A call that has waited for completions tells that they are there. */
static void end_enter(struct tracer *tracer, struct request *request,
		      int64_t result)
{
	bool waited = result >= 0 &&
		      (request->args[3] & IORING_ENTER_GETEVENTS);

	for (size_t i = 0; waited && i < tracer->queues->len; i++) {
		struct ring *ring = ring_at(tracer, request, i);

		if (ring && ring->queue.posted.length)
			async_see(tracer, &ring->queue,
				  read_index(ring, request->thread,
					     ring->params.cq_off.head, 0) +
					  request->args[2]);
	}
	record_stray_output(tracer);
}

static const struct syscall_handler sets_up = { .end = end_setup };
static const struct syscall_handler registers = { .end = end_register };
static const struct syscall_handler enters = { begin_enter, .end = end_enter };
static const struct syscall_handler exits = {};

const struct syscall_row uring_syscalls[] = {
	{ "io_uring_setup", &sets_up, .kind = NR_CALL_KINDS,
	  .look = LOOK_UNKNOWN },
	{ "io_uring_register", &registers, .kind = NR_CALL_KINDS },
	{ "io_uring_enter", &enters, .kind = NR_CALL_KINDS, .awaits = true },
	/* Each pause reads the rings, and this is the last chance. */
	{ "exit_group", &exits, .kind = NR_CALL_KINDS },
	{},
};
