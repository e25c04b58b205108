// SPDX-License-Identifier: GPL-2.0-only
/* The table of system calls on files. */
#include "trace/syscalls.h"

#include <linux/fs.h>
#include <sys/mman.h>

#include "trace/handlers.h"

static void end_unfollowed(struct tracer *tracer, struct request *request,
			   int64_t result)
{
	g_autofree char *name =
		g_strdup_printf("system call %d", (int)request->number);

	if (result >= 0)
		tracer_missed(tracer, UNSEEN_CALL,
			      request->row == &newer_syscall ?
				      g_intern_string(name) :
				      request->row->name);
}

static const struct syscall_handler unfollowed = { .end = end_unfollowed };

const struct syscall_row newer_syscall = { "", &unfollowed,
					   .kind = NR_CALL_KINDS };

#define FD(n) .fd = ARG(n)
#define PATH(n) .path = ARG(n)
#define AT(n) .folder = ARG(n), .path = ARG((n) + 1)
#define OLD_AT(n) .old_folder = ARG(n), .old_path = ARG((n) + 1)
#define FLAGS(n) .flags = ARG(n)
#define OPEN_FLAGS(n) \
	FLAGS(n), .any_of = { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_DIRECT }
#define BUFFER FD(0), .buffer = ARG(1), .count = ARG(2)
#define VECTOR FD(0), .vector = ARG(1), .count = ARG(2)
#define OFFSET .offset = ARG(3)
#define SOURCE(n) .source = ARG(n), .source_pointer = ARG((n) + 1)
#define ATTRIBUTES &change_handler, CALL_ATTRIBUTES
#define NO_FOLLOW .no_follow = true
#define READS &transfer_handler, CALL_READ, .extra = TRACE_READS

const struct syscall_row file_syscalls[] = {
	{ "open", &open_handler, CALL_OPEN, PATH(0), OPEN_FLAGS(1) },
	{ "openat", &open_handler, CALL_OPEN, AT(0), OPEN_FLAGS(2) },
	{ "openat2", &open_handler, CALL_OPEN, AT(0), .buffer = ARG(2) },
	{ "creat", &open_handler, CALL_OPEN, PATH(0) },
	{ "open_by_handle_at", &unfollowed, NR_CALL_KINDS, FLAGS(2),
	  .any_of = { O_TRUNC } },

	{ "mkdir", &name_handler, CALL_CREATE, PATH(0) },
	{ "mkdirat", &name_handler, CALL_CREATE, AT(0) },
	{ "mknod", &name_handler, CALL_CREATE, PATH(0) },
	{ "mknodat", &name_handler, CALL_CREATE, AT(0) },
	{ "symlink", &name_handler, CALL_CREATE, .old_path = ARG(0), PATH(1) },
	{ "symlinkat", &name_handler, CALL_CREATE, .old_path = ARG(0), AT(1) },
	{ "bind", &name_handler, CALL_CREATE, .buffer = ARG(1),
	  .count = ARG(2) },
	{ "link", &name_handler, CALL_LINK, .old_path = ARG(0), PATH(1) },
	{ "linkat", &name_handler, CALL_LINK, OLD_AT(0), AT(2), FLAGS(4) },
	{ "rename", &name_handler, CALL_RENAME, .old_path = ARG(0), PATH(1) },
	{ "renameat", &name_handler, CALL_RENAME, OLD_AT(0), AT(2) },
	{ "renameat2", &name_handler, CALL_RENAME, OLD_AT(0), AT(2), FLAGS(4) },
	{ "unlink", &name_handler, CALL_UNLINK, PATH(0) },
	{ "unlinkat", &name_handler, CALL_UNLINK, AT(0) },
	{ "rmdir", &name_handler, CALL_UNLINK, PATH(0) },

	{ "truncate", &change_handler, CALL_RESIZE, PATH(0) },
	{ "ftruncate", &change_handler, CALL_RESIZE, FD(0) },
	{ "fallocate", &allocate_handler, CALL_RESIZE, FD(0) },
	{ "chmod", ATTRIBUTES, PATH(0) },
	{ "fchmod", ATTRIBUTES, FD(0) },
	{ "fchmodat", ATTRIBUTES, AT(0) },
	{ "fchmodat2", ATTRIBUTES, AT(0), FLAGS(3), .number = 452 },
	{ "lchown", ATTRIBUTES, PATH(0), NO_FOLLOW },
	{ "chown", ATTRIBUTES, PATH(0) },
	{ "fchown", &fchown_handler, CALL_ATTRIBUTES, FD(0) },
	{ "fchownat", ATTRIBUTES, AT(0), FLAGS(4) },
	{ "utime", ATTRIBUTES, PATH(0) },
	{ "utimes", ATTRIBUTES, PATH(0) },
	{ "futimesat", ATTRIBUTES, AT(0) },
	{ "utimensat", ATTRIBUTES, AT(0), FLAGS(3) },
	{ "setxattr", ATTRIBUTES, PATH(0) },
	{ "lsetxattr", ATTRIBUTES, PATH(0), NO_FOLLOW },
	{ "fsetxattr", ATTRIBUTES, FD(0) },
	{ "setxattrat", ATTRIBUTES, AT(0), FLAGS(2), .number = 463 },
	{ "removexattr", ATTRIBUTES, PATH(0) },
	{ "lremovexattr", ATTRIBUTES, PATH(0), NO_FOLLOW },
	{ "fremovexattr", ATTRIBUTES, FD(0) },
	{ "removexattrat", ATTRIBUTES, AT(0), FLAGS(2), .number = 466 },

	{ "write", &transfer_handler, CALL_WRITE, BUFFER },
	{ "pwrite64", &transfer_handler, CALL_WRITE, BUFFER, OFFSET },
	{ "writev", &transfer_handler, CALL_WRITE, VECTOR },
	{ "pwritev", &transfer_handler, CALL_WRITE, VECTOR, OFFSET },
	{ "pwritev2", &transfer_handler, CALL_WRITE, VECTOR, OFFSET, FLAGS(5) },
	{ "async write", &transfer_handler, CALL_WRITE, BUFFER, OFFSET,
	  FLAGS(5) },
	{ "async splice", &transfer_handler, CALL_WRITE, FD(0), .count = ARG(2),
	  OFFSET },
	{ "sendfile", &transfer_handler, CALL_WRITE, FD(0), .count = ARG(3),
	  SOURCE(1) },
	{ "splice", &transfer_handler, CALL_WRITE, FD(2),
	  .offset_pointer = ARG(3), .count = ARG(4), SOURCE(0) },
	{ "copy_file_range", &transfer_handler, CALL_WRITE, FD(2),
	  .offset_pointer = ARG(3), .count = ARG(4), SOURCE(0),
	  .files_only = true },
	/* These write to pipes, such as the standard output. */
	{ "vmsplice", &transfer_handler, CALL_WRITE, VECTOR, FLAGS(3) },
	{ "tee", &transfer_handler, CALL_WRITE, FD(1), .count = ARG(2) },
	{ "ioctl", &clone_handler, CALL_WRITE, FD(0), FLAGS(1),
	  .one_of = { FICLONE, FICLONERANGE } },

	{ "fsync", &use_handler, CALL_SYNC, FD(0) },
	{ "fdatasync", &use_handler, CALL_SYNC, CALL_DATA_ONLY, FD(0) },
	{ "msync", &msync_handler, CALL_SYNC, CALL_DATA_ONLY, FLAGS(2),
	  .any_of = { MS_SYNC } },
	{ "syncfs", &syncfs_handler, CALL_SYNC_ALL, FD(0) },
	{ "sync", &sync_handler, CALL_SYNC_ALL, .fd = 0 },
	{ "sync_file_range", &use_handler, CALL_WRITE_BACK, FD(0) },

	{ "mmap", &map_handler, NR_CALL_KINDS, FLAGS(3),
	  .any_of = { MAP_SHARED } },
	{ "mprotect", &protect_handler, NR_CALL_KINDS, FLAGS(2),
	  .any_of = { PROT_WRITE } },
	{ "pkey_mprotect", &protect_handler, NR_CALL_KINDS, FLAGS(2),
	  .any_of = { PROT_WRITE } },
	{ "mremap", &remap_handler, NR_CALL_KINDS, .fd = 0 },
	{ "madvise", &remove_handler, NR_CALL_KINDS, FLAGS(2),
	  .one_of = { MADV_REMOVE } },
	{ "process_madvise", &remove_handler, NR_CALL_KINDS, .vector = ARG(1),
	  FLAGS(3), .one_of = { MADV_REMOVE } },

	{ "read", READS, BUFFER },
	{ "pread64", READS, BUFFER, OFFSET },
	{ "readv", READS, VECTOR },
	{ "preadv", READS, VECTOR, OFFSET },
	{ "preadv2", READS, VECTOR, OFFSET },
	{ "close", &use_handler, CALL_CLOSE, .extra = TRACE_CLOSES, FD(0) },
	{},
};

const struct syscall_row *syscall_named(const char *name)
{
	const struct syscall_row *row = file_syscalls;

	while (strcmp(row->name, name) != 0)
		row++;
	return row;
}
