// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: records setup | verify | METHOD careful|careless|deaf [COUNT]
 * Overwrites the blocks of "data" with records, and acknowledges each by number.
 */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/macros.h"

#define BLOCK 4096L
#define BLOCKS 8

static char block[BLOCK] __attribute__((aligned(BLOCK)));
static int fd;

/* Each method returns whether the record, in @block, was written and synced. */
static bool put_buffered(off_t at, bool sync)
{
	return pwrite(fd, block, BLOCK, at) == BLOCK &&
	       !(sync && fdatasync(fd));
}

static bool put_unsynced(off_t at, bool sync)
{
	return put_buffered(at, false);
}

static bool put_mapped(off_t at, bool sync)
{
	char *page = mmap(NULL, BLOCK, PROT_WRITE, MAP_SHARED, fd, at);

	if (page == MAP_FAILED)
		return false;
	memcpy(page, block, BLOCK);
	return !(sync && msync(page, BLOCK, MS_SYNC));
}

static int ring_result(struct io_uring *ring)
{
	struct io_uring_cqe *cqe;
	int result;

	if (io_uring_submit(ring) != 1 || io_uring_wait_cqe(ring, &cqe))
		errx(2, "the ring failed");
	result = cqe->res;
	io_uring_cqe_seen(ring, cqe);
	return result;
}

/* The ring is left open, and holds the file until after the process has gone. */
static bool put_ring(off_t at, bool sync)
{
	static struct io_uring ring;

	if (!ring.ring_fd && (io_uring_queue_init(2, &ring, 0) ||
			      io_uring_register_files(&ring, &fd, 1)))
		errx(2, "no ring");
	io_uring_prep_write(io_uring_get_sqe(&ring), fd, block, BLOCK, at);
	if (ring_result(&ring) != BLOCK)
		return false;
	if (!sync)
		return true;
	io_uring_prep_fsync(io_uring_get_sqe(&ring), fd, 0);
	return !ring_result(&ring);
}

static void *write_block(void *at)
{
	return put_buffered(*(off_t *)at, false) ? at : NULL;
}

static bool put_in_thread(off_t at, bool sync)
{
	pthread_t thread;
	void *result;

	return !pthread_create(&thread, NULL, write_block, &at) &&
	       !pthread_join(thread, &result) && result && !(sync && fsync(fd));
}

/* It waits for nothing, so an error stays with the file for the next to sync. */
static bool put_in_background(off_t at, bool sync)
{
	return put_buffered(at, false) &&
	       !sync_file_range(fd, at, BLOCK, SYNC_FILE_RANGE_WRITE);
}

static const struct method {
	const char *name;
	int flags, sync_flags;
	bool (*put)(off_t at, bool sync);
} methods[] = {
	{ "buffered", 0, 0, put_buffered },
	{ "direct", O_DIRECT, 0, put_buffered },
	{ "dsync", 0, O_DSYNC, put_unsynced },
	{ "mmap", 0, 0, put_mapped },
	{ "uring", 0, 0, put_ring },
	{ "thread", 0, 0, put_in_thread },
	{ "background", 0, 0, put_in_background },
};

/* A careless run does not sync, and a deaf one ignores errors. */
static int run(const struct method *method, const char *manner, long count)
{
	bool sync = strcmp(manner, "careless") != 0;

	fd = open("data",
		  O_RDWR | method->flags | (sync ? method->sync_flags : 0));
	if (fd < 0)
		err(2, "data");
	for (long i = 0; i < count; i++) {
		memset(block, (int)('a' + i), BLOCK);
		if (!method->put(i * BLOCK, sync) &&
		    strcmp(manner, "deaf") != 0)
			err(1, "record %ld", i + 1);
		dprintf(STDOUT_FILENO, "%ld\n", i + 1);
	}
	return 0;
}

static int set_up(void)
{
	fd = open("data", O_WRONLY | O_CREAT, 0644);
	for (int i = 0; i < BLOCKS; i++)
		if (write(fd, block, BLOCK) != BLOCK)
			err(2, "data");
	return 0;
}

/* A record that was begun after the cut is as wrong as one that is lost. */
static int verify(void)
{
	FILE *acks = fopen(getenv("FICKLE_ACKS") ?: "", "r");
	int count = 0, c;

	fd = open("data", O_RDONLY);
	if (!acks || fd < 0)
		err(2, "verify");
	while ((c = getc(acks)) != EOF)
		count += c == '\n';
	for (int i = 0; i < BLOCKS; i++) {
		if (read(fd, block, BLOCK) != BLOCK)
			err(1, "record %d", i + 1);
		if (i < count && block[0] != 'a' + i)
			errx(1, "record %d is lost", i + 1);
		if (i > count && block[0])
			errx(1, "record %d is from the future", i + 1);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 2)
		return strcmp(argv[1], "setup") ? verify() : set_up();
	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(methods); i++)
		if (!strcmp(argv[1], methods[i].name))
			return run(&methods[i], argv[2],
				   argc > 3 ? strtol(argv[3], NULL, 10) : 2);
	errx(2, "no such method");
}
