// SPDX-License-Identifier: GPL-2.0-only
/* The tracer's user can fail or shorten a call, and tell open files apart. */
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "trace/tracer.h"
#include "traced.h"

#define expect(condition) must((condition) ? 0 : -1)
#define ANSWERED(name, hook, expected) \
	TRACED_TEST(name, 0, expected, .extras = TRACE_READS, .answer = hook)

static struct answer four_bytes(struct tracer *tracer, void *context,
				const struct call *call, int fd)
{
	return (struct answer){ .length = 4 };
}

static struct answer full(struct tracer *tracer, void *context,
			  const struct call *call, int fd)
{
	return (struct answer){
		.error = call->kind == CALL_READ || call->kind == CALL_OPEN ?
				 0 :
				 ENOSPC
	};
}

static struct answer unreadable(struct tracer *tracer, void *context,
				const struct call *call, int fd)
{
	return (struct answer){ .error = call->kind == CALL_READ ? EIO : 0 };
}

ANSWERED(
	transfers_are_shortened, four_bytes,
	"create f; write of 4 B at 0 to f (6 B were asked for); writev of 4 B at 4 to f (6 B were asked for); write of 2 B at 8 to f; pread64 of 4 B at 0 from f; copy_file_range of 4 B at 0 from old; copy_file_range of 4 B at 10 to f (10 B were asked for)")
{
	static const struct iovec three[] = { { "gh", 2 },
					      { "ijk", 3 },
					      { "l", 1 } };
	int fd = create("f", 0);
	char text[10];

	expect(write(fd, "abcdef", 6) == 4);
	expect(writev(fd, three, 3) == 4);
	expect(*(const volatile size_t *)&three[1].iov_len == 3);
	expect(write(fd, "mn", 2) == 2);
	expect(pread(fd, text, sizeof(text), 0) == 4);
	expect(copy_file_range(open("old", O_RDONLY), NULL, fd, NULL, 99, 0) ==
	       4);
}

ANSWERED(
	skipped_calls_do_nothing, full,
	"create f returns ENOSPC; write of 1 B at 0 to old returns ENOSPC; rename old to new returns ENOSPC; sendfile of 8 B at 0 to old returns ENOSPC")
{
	int fd = create("old", 0);

	expect(creat("f", 0644) < 0 && errno == ENOSPC);
	expect(write(fd, "x", 1) < 0 && errno == ENOSPC);
	expect(!lseek(fd, 0, SEEK_CUR));
	expect(rename("old", "new") && errno == ENOSPC);
	expect(sendfile(fd, fd, &(off_t){ 2 }, 99) < 0 && errno == ENOSPC);
}

ANSWERED(
	copies_fail_as_reads, unreadable,
	"create f; copy_file_range of 10 B at 0 from old returns EIO; sendfile of 7 B at 3 from old returns EIO; splice of 5 B at 0 from old returns EIO")
{
	int from = create("old", 0), to = create("f", 0), ends[2];

	must(pipe(ends));
	expect(copy_file_range(from, NULL, to, NULL, 99, 0) < 0 &&
	       errno == EIO);
	expect(sendfile(STDOUT_FILENO, from, &(off_t){ 3 }, 99) < 0 &&
	       errno == EIO);
	expect(splice(from, NULL, ends[1], NULL, 5, 0) < 0 && errno == EIO);
	expect(copy_file_range(from, NULL, ends[1], NULL, 5, 0) < 0 &&
	       errno == EINVAL);
	expect(!sendfile(to, from, &(off_t){ 10 }, 99));
}

static struct answer fail_once(struct tracer *tracer, void *context,
			       const struct call *call, int fd)
{
	static bool failed;

	if (call->kind != CALL_SYNC)
		return (struct answer){};
	if (!failed)
		tracer_mark_open_files(tracer, call->file);
	failed = true;
	return (struct answer){ .error = tracer_take_mark(fd) ? EIO : 0 };
}

ANSWERED(each_open_file_is_marked_once, fail_once, NULL)
{
	int first = create("old", 0), same = dup(first);
	int second = open("old", O_RDONLY), closed = open("old", O_RDONLY);

	must(flock(closed, LOCK_EX));
	expect(fsync(first) && !fsync(first) && !fsync(same));
	must(close(closed));
	expect(open("old", O_RDONLY) == closed && !fsync(closed));
	must(flock(closed, LOCK_EX | LOCK_NB));
	expect(fsync(second) && !fsync(second));
}

TEST_HARNESS_MAIN
