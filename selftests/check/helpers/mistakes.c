// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: mistakes setup | CASE wrong|right|verify [sync|aio|uring|poll-aio|poll-uring]
 * Each case is a small program with one mistake, its fixed twin, and their judge.
 * Setup leaves "data" with blocks of 'o', and "first" and "second" empty.
 */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/aio_abi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/macros.h"

#define BLOCK 4096L
#define BLOCKS 4
#define ALL (BLOCKS * BLOCK)

static char old[ALL] __attribute__((aligned(BLOCK)));
static char new[ALL] __attribute__((aligned(BLOCK)));
static const char *engine = "sync";
static bool right;

static struct io_uring ring;
static aio_context_t context;
static bool last_result;

/* A program that stops with an error has done nothing wrong. */
static void must(bool succeeded)
{
	if (!succeeded)
		err(1, "stopped");
}

static int open_file(const char *name, int flags)
{
	int fd = open(name, O_RDWR | flags, 0644);

	must(fd >= 0);
	return fd;
}

static void say(const char *line)
{
	dprintf(STDOUT_FILENO, "%s\n", line);
}

static bool put(int fd, const char *bytes, size_t size, off_t at)
{
	return pwrite(fd, bytes, size, at) == (ssize_t)size;
}

static void submit_uring(int fd, const struct iovec *vector, off_t at,
			 int flags)
{
	struct io_uring_sqe *sqe;

	must(ring.ring_fd || !io_uring_queue_init(4, &ring, 0));
	sqe = io_uring_get_sqe(&ring);
	if (vector)
		io_uring_prep_writev2(sqe, fd, vector, 1, at, flags);
	else
		io_uring_prep_fsync(sqe, fd, IORING_FSYNC_DATASYNC);
	io_uring_sqe_set_data64(sqe, at);
	must(io_uring_submit(&ring) == 1);
}

static void submit_aio(int fd, const struct iovec *vector, off_t at, int flags)
{
	static struct iocb requests[BLOCKS];
	struct iocb *request = &requests[at / BLOCK];

	must(context || !syscall(SYS_io_setup, 4, &context));
	*request = (struct iocb){ .aio_fildes = fd,
				  .aio_lio_opcode = vector ? IOCB_CMD_PWRITEV :
							     IOCB_CMD_FDSYNC,
				  .aio_buf = (uintptr_t)vector,
				  .aio_nbytes = !!vector,
				  .aio_offset = at,
				  .aio_rw_flags = flags };
	must(syscall(SYS_io_submit, context, 1, &request) == 1);
}

/* Writes one new block, or with a negative @at syncs the file. */
static void submit(int fd, off_t at, int flags)
{
	static const struct iovec block = { new, BLOCK };
	const struct iovec *vector = at < 0 ? NULL : &block;

	if (strstr(engine, "uring"))
		submit_uring(fd, vector, vector ? at : 0, flags);
	else if (strstr(engine, "aio"))
		submit_aio(fd, vector, vector ? at : 0, flags);
	else
		last_result = vector ? pwritev2(fd, vector, 1, at, flags) > 0 :
				       !fdatasync(fd);
}

/* Returns whether one request succeeded. A poller never sleeps. */
static bool reap(void)
{
	bool polls = strstr(engine, "poll");
	struct io_event event = { .res = -1 };
	struct io_uring_cqe *cqe;

	if (strstr(engine, "uring")) {
		while (polls ? io_uring_peek_cqe(&ring, &cqe) :
			       io_uring_wait_cqe(&ring, &cqe))
			;
		last_result = cqe->res >= 0;
		io_uring_cqe_seen(&ring, cqe);
	} else if (strstr(engine, "aio")) {
		while (syscall(SYS_io_getevents, context, !polls, 1, &event,
			       polls ? &(struct timespec){} : NULL) < 1)
			;
		last_result = event.res >= 0;
	}
	return last_result;
}

static char *map_data(void)
{
	char *map = mmap(NULL, ALL, PROT_READ | PROT_WRITE, MAP_SHARED,
			 open_file("data", 0), 0);

	must(map != MAP_FAILED);
	return map;
}

static void replace_first(const char *bytes, size_t size, bool checks)
{
	int fd = open_file("temporary", O_CREAT | O_TRUNC);

	must(put(fd, bytes, size, 0) || !checks);
	must(!fsync(fd) && !rename("temporary", "first"));
	must(!fsync(open(".", O_RDONLY)));
}

static void append_to_two_files(void)
{
	int first = open_file("first", 0);

	must(put(first, new, BLOCK, 0) && !(right && fsync(first)));
	must(put(open_file("second", 0), new, BLOCK, 0));
}

static void append_much(void)
{
	if (right)
		replace_first(new, ALL, true);
	else
		must(put(open_file("first", 0), new, ALL, 0));
}

static void append_in_steps(void)
{
	int fd = open_file(right ? "second" : "first", 0);

	for (off_t at = 0; at < ALL; at += BLOCK) {
		submit(fd, at, 0);
		must(reap());
	}
	must(!right || (!fsync(fd) && !rename("second", "first")));
}

static void store_in_order(void)
{
	char *map = map_data();

	memcpy(map, new, BLOCK);
	must(!(right && msync(map, BLOCK, MS_SYNC)));
	memcpy(map + BLOCK, new, BLOCK);
	say("stored");
}

static void acknowledge_early(void)
{
	submit(open_file("data", O_DIRECT | O_DSYNC), 0, 0);
	must(!right || reap());
	say("saved");
	must(right || reap());
}

static void submit_two(uint64_t sleep_ms, uint64_t work_ms)
{
	int fd = open_file("data", O_DIRECT | O_DSYNC);
	uint64_t start;

	submit(fd, 0, 0);
	must(!right || reap());
	if (sleep_ms)
		usleep(sleep_ms * 1000);
	start = clock_now();
	while (clock_now() - start < work_ms * NSEC_PER_MSEC)
		;
	submit(fd, BLOCK, 0);
	must(reap() && (right || reap()));
}

static void submit_in_order(void)
{
	submit_two(0, 0);
}

static void sleep_between(void)
{
	submit_two(50, 0);
}

static void work_between(void)
{
	submit_two(0, 300);
}

static void flush_again(void)
{
	int fd = open_file("data", O_DIRECT);

	must(put(fd, new, BLOCK, 0));
	if (fdatasync(fd))
		must((!right || put(fd, new, BLOCK, 0)) && !fdatasync(fd));
	say("saved");
}

static void report_no_change(void)
{
	int fd = open_file("data", O_DIRECT);

	if (put(fd, new, ALL, 0))
		return;
	must((!right || put(fd, old, ALL, 0)) && !fdatasync(fd));
	say("unchanged");
}

/* sync() reports no error. */
static void sync_all(void)
{
	int fd = open_file("data", 0);

	must(put(fd, new, BLOCK, 0) && !(right && fsync(fd)));
	sync();
	say("saved");
}

/* Its end is sound either way; only a cut in its recovery is not. */
static void write_all_again(void)
{
	int fd = open_file("data", 0);

	must(put(fd, new, BLOCK, 0));
	if (!fsync(fd))
		return;
	must(right || (!ftruncate(fd, 0) && !fsync(fd)));
	must(put(fd, old, ALL, 0) && put(fd, new, BLOCK, 0) && !fsync(fd));
}

/* It has no mistake: it tells whether a fault outlasted the failed sync. */
static void try_twice(void)
{
	bool syncs_itself = !strcmp(engine, "sync");
	int fd = open_file("data", 0);

	for (int i = 0; i < 2; i++) {
		must(syncs_itself || put(fd, new, BLOCK, 0));
		submit(fd, syncs_itself ? 0 : -1, syncs_itself ? RWF_DSYNC : 0);
		if (reap())
			return;
	}
	say("gave up");
}

static void dirty_again(void)
{
	char *map = map_data(), copy[BLOCK];

	memcpy(map, new, BLOCK);
	if (msync(map, BLOCK, MS_SYNC)) {
		memcpy(copy, right ? new : map, BLOCK);
		__asm__ volatile("" : : "r"(copy) : "memory");
		memcpy(map, copy, BLOCK);
		must(!msync(map, BLOCK, MS_SYNC));
	}
	say("saved");
}

static void save_much(void)
{
	replace_first(new, ALL, right);
	say("saved");
}

static void copy_data(void)
{
	char copy[ALL];
	ssize_t size = read(open_file("data", 0), copy, ALL);

	must(!right || size == ALL);
	replace_first(copy, size < 0 ? 0 : size, true);
	say("saved");
}

static bool block_is(int index, const char *content)
{
	char block[BLOCK];

	return pread(open_file("data", 0), block, BLOCK, index * BLOCK) ==
		       BLOCK &&
	       !memcmp(block, content, BLOCK);
}

static void skip_work_that_is_done(void)
{
	int fd = open_file("data", 0);

	if (right || !block_is(0, new))
		must(put(fd, new, BLOCK, 0) && !fsync(fd));
	say("saved");
}

static void sync_work_that_is_done(void)
{
	int fd = open_file("data", 0);

	must((!right && block_is(0, new)) || put(fd, new, BLOCK, 0));
	must(!fsync(fd));
	say("saved");
}

static off_t size_of(const char *name)
{
	struct stat status;

	must(name && !stat(name, &status));
	return status.st_size;
}

static bool is_silent(void)
{
	return !size_of(getenv("FICKLE_ACKS"));
}

static bool files_are_in_order(void)
{
	return size_of("first") || !size_of("second");
}

static bool first_is_whole(void)
{
	return size_of("first") == ALL || !size_of("first");
}

static bool first_is_saved(void)
{
	return size_of("first") == ALL || (is_silent() && !size_of("first"));
}

static bool blocks_are_in_order(void)
{
	return block_is(0, new) || block_is(1, old);
}

static bool block_is_saved(void)
{
	return is_silent() || block_is(0, new);
}

static bool block_is_unchanged(void)
{
	return is_silent() || block_is(0, old);
}

static bool rest_is_kept(void)
{
	return block_is(1, old);
}

static const struct {
	const char *name;
	void (*run)(void);
	bool (*verify)(void);
} cases[] = {
	{ "two-files", append_to_two_files, files_are_in_order },
	{ "large-write", append_much, first_is_whole },
	{ "steps", append_in_steps, first_is_whole },
	{ "stores", store_in_order, blocks_are_in_order },
	{ "early-ack", acknowledge_early, block_is_saved },
	{ "two-requests", submit_in_order, blocks_are_in_order },
	{ "sleep-between", sleep_between, blocks_are_in_order },
	{ "work-between", work_between, blocks_are_in_order },
	{ "flush-again", flush_again, block_is_saved },
	{ "no-change", report_no_change, block_is_unchanged },
	{ "sync-all", sync_all, block_is_saved },
	{ "all-again", write_all_again, rest_is_kept },
	{ "try-twice", try_twice, is_silent },
	{ "dirty-again", dirty_again, block_is_saved },
	{ "save-much", save_much, first_is_saved },
	{ "copy", copy_data, first_is_saved },
	{ "skip-done", skip_work_that_is_done, block_is_saved },
	{ "sync-done", sync_work_that_is_done, block_is_saved },
};

int main(int argc, char **argv)
{
	memset(old, 'o', ALL);
	memset(new, 'n', ALL);
	if (argc == 2) {
		open_file("first", O_CREAT);
		open_file("second", O_CREAT);
		return !put(open_file("data", O_CREAT), old, ALL, 0);
	}
	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(cases); i++) {
		if (strcmp(argv[1], cases[i].name) != 0)
			continue;
		if (!strcmp(argv[2], "verify"))
			return !cases[i].verify();
		right = !strcmp(argv[2], "right");
		engine = argc > 3 ? argv[3] : engine;
		cases[i].run();
		return 0;
	}
	errx(2, "no such case");
}
