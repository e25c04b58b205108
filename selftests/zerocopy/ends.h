/* SPDX-License-Identifier: GPL-2.0-only */
/* The two ends of a transfer, a pipe between them, and data that shows a slip. */
#ifndef SELFTESTS_ZEROCOPY_ENDS_H
#define SELFTESTS_ZEROCOPY_ENDS_H

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "aside.h"
#include "contract.h"
#include "subject.h"
#include "util/prng.h"

#define LENGTH ((long)SUBJECT_BLOCKS * BLOCK)

/**
 * struct ends - what a contract moves data between
 * @source: holds @data, durably and in its page cache
 * @sink: a file device
 * @out: open on @sink
 * @pipe: empty and non-blocking
 * @data: seeded
 */
struct ends {
	struct subject source;
	struct fickle_dev *sink;
	int out;
	int pipe[2];
	char data[LENGTH];
};

static inline int ends_make(struct ends *ends, const char *kind)
{
	struct prng prng = { 1 };
	int err;

	prng_fill(&prng, ends->data, LENGTH);
	err = subject_make(&ends->source, kind) ?:
		      fickle_create(&ends->sink, FICKLE_FILE, NULL, NULL, 0);
	if (err)
		return err;
	ends->out = fickle_open(ends->sink, O_RDWR);
	if (ends->out < 0 || pipe2(ends->pipe, O_NONBLOCK) ||
	    pwrite(ends->source.fd, ends->data, LENGTH, 0) != LENGTH)
		return -EIO;
	return sync_result(ends->source.fd);
}

/* A fixture with a member `ends`. Add subject variants to it. */
#define ENDS_FIXTURE(fixture)                                       \
	FIXTURE(fixture)                                            \
	{                                                           \
		struct ends ends;                                   \
	};                                                          \
	FIXTURE_VARIANT(fixture)                                    \
	{                                                           \
		const char *kind;                                   \
	};                                                          \
	FIXTURE_SETUP(fixture)                                      \
	{                                                           \
		ASSERT_MADE(ends_make(&self->ends, variant->kind)); \
	}                                                           \
	FIXTURE_TEARDOWN(fixture)                                   \
	{                                                           \
		subject_free(&self->ends.source);                   \
		fickle_close(self->ends.sink);                      \
	}

/* The sink takes @bytes of its next write, if any, and fails the one after. */
static inline int sink_fills_up(struct ends *ends, uint64_t bytes)
{
	struct fickle_rule last = { .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
				    .action = FICKLE_ACTION_SHORT,
				    .bytes = bytes,
				    .count = 1 };
	struct fickle_rule full = FAIL_ONCE(ENOSPC);

	full.ops = last.ops;
	if (bytes && fickle_inject(ends->sink, &last) < 0)
		return -EINVAL;
	return fickle_inject(ends->sink, &full) < 0 ? -EINVAL : 0;
}

/* The source's blocks from @block on cannot be read; those before are cached. */
static inline int source_goes_bad(struct ends *ends, unsigned int block)
{
	struct subject *source = &ends->source;
	char cached[LENGTH];
	int ret;

	ret = subject_evict(source) ?:
		      -posix_fadvise(source->fd, 0, 0, POSIX_FADV_RANDOM);
	if (!ret && pread(source->fd, cached, (size_t)block * BLOCK, 0) < 0)
		ret = -errno;
	for (; ret >= 0 && block < SUBJECT_BLOCKS; block++)
		ret = subject_inject_read(source, block, FAIL_ALWAYS(EIO));
	return ret < 0 ? ret : 0;
}

static inline int64_t hits(struct fickle_dev *dev)
{
	return fickle_stat(dev, FICKLE_STAT_HITS);
}

/* How many bytes at the start of the file @fd are those of the data. */
static inline long matching_bytes(const struct ends *ends, int fd)
{
	char got[LENGTH];
	ssize_t length = pread(fd, got, LENGTH, 0);
	long same = 0;

	while (same < length && got[same] == ends->data[same])
		same++;
	return same;
}

static inline int queued_bytes(int fd)
{
	int bytes;

	return ioctl(fd, FIONREAD, &bytes) ? -errno : bytes;
}

#endif
