// SPDX-License-Identifier: GPL-2.0-only
/* The table of system calls on files, and the handlers of each sort. */
#include "trace/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/falloc.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "trace/files.h"
#include "trace/record.h"
#include "trace/stores.h"
#include "trace/tracee.h"

#define ARGUMENT(request, member)                              \
	((request)->row->member ?                              \
		 (request)->args[(request)->row->member - 1] : \
		 0)
#define FOLDER(request, member) \
	((request)->row->member ? (int)ARGUMENT(request, member) : AT_FDCWD)

/* Returns whether the call counts: it succeeded, or the disk failed it. */
static bool take_result(struct call *call, int64_t result)
{
	if (result == -EIO || result == -ENOSPC || result == -EROFS ||
	    result == -EUCLEAN || result == -EDQUOT)
		call->error = -result;
	return result >= 0 || call->error;
}

static void end_simply(struct tracer *tracer, struct request *request,
		       int64_t result)
{
	if (take_result(&request->call, result))
		record_call(tracer, &request->call, request->fd);
}

/* Takes the file that the call names, by a descriptor or by a path. */
static bool begin_file(struct tracer *tracer, struct request *request)
{
	const struct syscall_row *row = request->row;
	struct stat status;

	if (request->fd < 0 && row->fd)
		request->fd = files_borrow(tracer, request->process,
					   (int)ARGUMENT(request, fd));
	else if (request->fd < 0)
		request->fd = files_open(
			request->thread, FOLDER(request, folder),
			ARGUMENT(request, path),
			ARGUMENT(request, flags) & AT_SYMLINK_NOFOLLOW ?
				O_NOFOLLOW :
				0);
	if (request->fd < 0 || fstat(request->fd, &status))
		return false;
	if (row->kind == CALL_WRITE && status.st_ino == tracer->output.st_ino &&
	    status.st_dev == tracer->output.st_dev) {
		request->call.kind = CALL_OUTPUT;
		return true;
	}
	return (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
	       files_identify(tracer, request->fd, &status, false,
			      &request->call);
}

static bool begin_change(struct tracer *tracer, struct request *request)
{
	request->exclusive = true;
	return begin_file(tracer, request);
}

/* SQLite gives each new journal the owner that it has already. */
static bool begin_fchown(struct tracer *tracer, struct request *request)
{
	struct stat status;

	return begin_change(tracer, request) &&
	       (fstat(request->fd, &status) ||
		status.st_uid != (uid_t)request->args[1] ||
		status.st_gid != (gid_t)request->args[2] ||
		(status.st_mode & (S_ISUID | S_ISGID | 0111)));
}

static void end_change(struct tracer *tracer, struct request *request,
		       int64_t result)
{
	files_restat(tracer, request->fd, &request->call);
	stores_ignore(tracer, &request->call);
	end_simply(tracer, request, result);
}

static bool begin_open(struct tracer *tracer, struct request *request)
{
	const struct syscall_row *row = request->row;
	struct stat status;
	bool ours;
	int fd;

	request->flags = row->flags ? ARGUMENT(request, flags) :
				      O_CREAT | O_WRONLY | O_TRUNC;
	/* The flags of openat2 come first in a struct. */
	if (row->buffer &&
	    !tracee_read(request->thread, ARGUMENT(request, buffer),
			 &request->flags, sizeof(uint64_t)))
		return false;
	if (!(request->flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)))
		return false;
	request->exclusive = true;
	fd = files_open(request->thread, FOLDER(request, folder),
			ARGUMENT(request, path), 0);
	if (fd < 0) {
		request->call.kind = CALL_CREATE;
		request->call.mode = S_IFREG;
		return (request->flags & O_CREAT) &&
		       files_entry(tracer, request->thread,
				   FOLDER(request, folder),
				   ARGUMENT(request, path), false,
				   &request->call);
	}
	ours = !fstat(fd, &status) &&
	       (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
	       files_identify(tracer, fd, &status, false, &request->call);
	close(fd);
	if ((request->flags & O_TMPFILE) == O_TMPFILE) {
		request->call.kind = CALL_CREATE;
		request->call.flags |= CALL_NAMELESS;
	}
	return ours;
}

static void end_open(struct tracer *tracer, struct request *request,
		     int64_t result)
{
	struct call *call = &request->call;
	struct stat status;

	if (result < 0) {
		end_simply(tracer, request, result);
		return;
	}
	request->fd = files_borrow(tracer, request->process, (int)result);
	if (request->fd < 0 || fstat(request->fd, &status))
		return;
	if (call->kind == CALL_CREATE) {
		if (!files_identify(tracer, request->fd, &status, true, call))
			return;
	} else if (call->old_size > (uint64_t)status.st_size &&
		   (request->flags & O_TRUNC)) {
		call->kind = CALL_RESIZE;
	} else if ((request->flags & O_ACCMODE) == O_RDONLY) {
		return;
	}
	end_change(tracer, request, 0);
}

static bool take_entry(struct tracer *tracer, struct request *request,
		       bool created)
{
	return files_entry(tracer, request->thread, FOLDER(request, folder),
			   ARGUMENT(request, path), created, &request->call);
}

static bool begin_name(struct tracer *tracer, struct request *request)
{
	struct call *call = &request->call, from = {};
	bool ours = take_entry(tracer, request, false);

	request->exclusive = true;
	if (call->kind == CALL_CREATE && request->row->old_path) {
		g_autofree char *target = tracee_string(
			request->thread, ARGUMENT(request, old_path));

		call->old_path = g_intern_string(target);
	} else if (request->row->old_path &&
		   files_entry(tracer, request->thread,
			       FOLDER(request, old_folder),
			       ARGUMENT(request, old_path), false, &from)) {
		call->replaced = call->file;
		call->file = from.file;
		call->old_path = from.path;
		call->old_folder = from.folder;
	}
	if (call->kind == CALL_RENAME &&
	    (ARGUMENT(request, flags) & RENAME_EXCHANGE))
		call->flags |= CALL_EXCHANGE;
	return ours;
}

static void end_name(struct tracer *tracer, struct request *request,
		     int64_t result)
{
	struct call *call = &request->call;
	uint32_t file = call->file;

	/* To rename a file to another of its names does nothing. */
	if (call->kind == CALL_RENAME && file && file == call->replaced)
		return;
	tracer->renames += call->kind == CALL_RENAME || call->kind == CALL_LINK;
	if (!result && call->kind != CALL_UNLINK)
		take_entry(tracer, request, call->kind == CALL_CREATE);
	/* The next request in a chain may have moved it on. */
	call->file = call->file ?: file;
	if (!result && !call->file && (call->flags & CALL_ASYNC))
		tracer_missed(tracer, UNSEEN_RING);
	end_simply(tracer, request, result);
}

/* Returns how many pieces of the program's memory the transfer has. */
static size_t read_vector(const struct request *request, struct iovec *pieces)
{
	size_t count = ARGUMENT(request, count);

	if (!request->row->vector) {
		pieces[0] = (struct iovec){
			(void *)(uintptr_t)ARGUMENT(request, buffer), count
		};
		return 1;
	}
	return count <= IOV_MAX &&
			       tracee_read(request->thread,
					   ARGUMENT(request, vector), pieces,
					   count * sizeof(*pieces)) ?
		       count :
		       0;
}

/* What did not come from the program's memory is read back from the file. */
static void copy_bytes(struct tracer *tracer, struct request *request,
		       size_t size)
{
	struct call *call = &request->call;
	struct iovec pieces[IOV_MAX];
	struct iovec here = { trace_add_bytes(tracer->trace, call, size),
			      size };
	ssize_t done;

	if (!here.iov_base)
		return;
	if (request->late_bytes)
		done = pread(files_reader(tracer, call->file, request->fd),
			     here.iov_base, size, (off_t)call->offset);
	else
		done = process_vm_readv(request->thread, &here, 1, pieces,
					read_vector(request, pieces), 0);
	if (done != (ssize_t)size) {
		call->flags &= ~CALL_HAS_BYTES;
		tracer_missed(tracer, UNSEEN_BYTES);
	}
}

static uint64_t start_of(struct request *request)
{
	const struct syscall_row *row = request->row;
	uint64_t offset = row->offset ? ARGUMENT(request, offset) : UINT64_MAX;

	request->sequential = true;
	if (row->kind == CALL_WRITE &&
	    ((request->flags & O_APPEND) ||
	     (ARGUMENT(request, flags) & RWF_APPEND)))
		return request->call.size;
	if (ARGUMENT(request, offset_pointer))
		tracee_read(request->thread, ARGUMENT(request, offset_pointer),
			    &offset, sizeof(offset));
	request->sequential = offset == UINT64_MAX;
	return request->sequential ? (uint64_t)lseek(request->fd, 0, SEEK_CUR) :
				     offset;
}

static bool begin_transfer(struct tracer *tracer, struct request *request)
{
	const struct syscall_row *row = request->row;
	struct call *call = &request->call;
	struct iovec pieces[IOV_MAX];

	if (!begin_file(tracer, request))
		return false;
	if (call->kind == CALL_OUTPUT)
		return true;
	request->flags = fcntl(request->fd, F_GETFL);
	call->offset = start_of(request);
	if (request->flags & O_DIRECT)
		call->flags |= CALL_DIRECT;
	request->late_bytes |= !row->buffer && !row->vector;
	for (size_t i = read_vector(request, pieces); i--;)
		call->asked += pieces[i].iov_len;
	if (call->kind == CALL_READ)
		return call->offset < call->size;
	if ((request->flags & O_DSYNC) ||
	    (ARGUMENT(request, flags) & (RWF_DSYNC | RWF_SYNC)))
		call->flags |= CALL_DURABLE | CALL_DATA_ONLY;
	/*
	 * One that may wait for a pipe must not hold up others. One that waits
	 * for the disk does so only if they could move its place.
	 */
	request->exclusive = !request->late_bytes &&
			     (request->sequential ||
			      !(call->flags & (CALL_DIRECT | CALL_DURABLE)));
	if ((call->flags & CALL_ASYNC) && !request->late_bytes)
		copy_bytes(tracer, request, call->asked);
	return true;
}

static void end_transfer(struct tracer *tracer, struct request *request,
			 int64_t result)
{
	struct call *call = &request->call;

	if (call->kind == CALL_OUTPUT) {
		record_output(tracer, call);
		return;
	}
	if (!result)
		return;
	call->length = MAX(result, 0);
	/* These ask for "all that there is", so a short count is no sign. */
	if (!request->row->buffer && !request->row->vector && result > 0)
		call->asked = call->length;
	if (call->kind == CALL_READ) {
		end_simply(tracer, request, result);
		return;
	}
	if (call->length && !(call->flags & CALL_HAS_BYTES))
		copy_bytes(tracer, request, call->length);
	end_change(tracer, request, result);
}

static void end_allocate(struct tracer *tracer, struct request *request,
			 int64_t result)
{
	uint64_t mode = request->args[1], offset = request->args[2];
	struct call *call = &request->call;

	call->asked = request->args[3];
	end_change(tracer, request, result);
	if (result || !(mode & ~FALLOC_FL_KEEP_SIZE) || offset >= call->size)
		return;
	call->kind = CALL_WRITE;
	call->offset = offset;
	call->old_size = call->size;
	call->length = call->size - offset;
	if (mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE)) {
		call->flags |= CALL_ZEROES;
		call->length = MIN(call->length, call->asked);
	} else {
		/* All that follows has moved. */
		request->late_bytes = true;
		copy_bytes(tracer, request, call->length);
	}
	call->asked = call->length;
	end_change(tracer, request, 0);
}

static void end_clone(struct tracer *tracer, struct request *request,
		      int64_t result)
{
	struct file_clone_range range = {};
	struct call *call = &request->call;

	if (result || call->kind == CALL_OUTPUT)
		return;
	if ((uint32_t)request->args[1] == FICLONERANGE)
		tracee_read(request->thread, request->args[2], &range,
			    sizeof(range));
	files_restat(tracer, request->fd, call);
	call->offset = range.dest_offset;
	request->late_bytes = true;
	end_transfer(tracer, request,
		     (int64_t)(range.src_length ?: call->size - call->offset));
}

static bool begin_always(struct tracer *tracer, struct request *request)
{
	request->call.path = g_intern_string(".");
	return true;
}

static void find_range(void *context, uint32_t file, uint64_t start,
		       uint64_t end, uint64_t offset)
{
	struct request *request = context;
	uint64_t address = request->args[0];

	if (address < start || address >= end)
		return;
	request->call.file = file;
	request->call.offset = offset + address - start;
	request->call.length = (request->args[1] + 4095) & ~4095ULL;
}

static bool begin_msync(struct tracer *tracer, struct request *request)
{
	struct call *call = &request->call;

	files_each_mapping(tracer, request->thread, true, find_range, request);
	call->path = known_file(tracer, call->file)->path;
	call->size = known_file(tracer, call->file)->size;
	call->old_size = call->size;
	return call->file;
}

static const struct syscall_handler opens = { begin_open, end_open };
static const struct syscall_handler names = { begin_name, end_name };
static const struct syscall_handler changes = { begin_change, end_change };
static const struct syscall_handler owns = { begin_fchown, end_change };
static const struct syscall_handler allocates = { begin_change, end_allocate };
static const struct syscall_handler clones = { begin_change, end_clone };
static const struct syscall_handler moves = { begin_transfer, end_transfer };
static const struct syscall_handler uses = { begin_file, end_simply };
static const struct syscall_handler uses_all = { begin_always, end_simply };
static const struct syscall_handler uses_mapping = { begin_msync, end_simply };

#define FD(n) .fd = ARG(n)
#define PATH(n) .path = ARG(n)
#define AT(n) .folder = ARG(n), .path = ARG((n) + 1)
#define OLD_AT(n) .old_folder = ARG(n), .old_path = ARG((n) + 1)
#define FLAGS(n) .flags = ARG(n)
#define WRITABLE(n) FLAGS(n), .any_of = { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC }
#define BUFFER FD(0), .buffer = ARG(1), .count = ARG(2)
#define VECTOR FD(0), .vector = ARG(1), .count = ARG(2)
#define OFFSET .offset = ARG(3)
#define READS &moves, CALL_READ, .extra = TRACE_READS

const struct syscall_row file_syscalls[] = {
	{ "open", &opens, CALL_OPEN, PATH(0), WRITABLE(1) },
	{ "openat", &opens, CALL_OPEN, AT(0), WRITABLE(2) },
	{ "openat2", &opens, CALL_OPEN, AT(0), .buffer = ARG(2) },
	{ "creat", &opens, CALL_OPEN, PATH(0) },

	{ "mkdir", &names, CALL_CREATE, PATH(0) },
	{ "mkdirat", &names, CALL_CREATE, AT(0) },
	{ "mknod", &names, CALL_CREATE, PATH(0) },
	{ "mknodat", &names, CALL_CREATE, AT(0) },
	{ "symlink", &names, CALL_CREATE, .old_path = ARG(0), PATH(1) },
	{ "symlinkat", &names, CALL_CREATE, .old_path = ARG(0), AT(1) },
	{ "link", &names, CALL_LINK, .old_path = ARG(0), PATH(1) },
	{ "linkat", &names, CALL_LINK, OLD_AT(0), AT(2) },
	{ "rename", &names, CALL_RENAME, .old_path = ARG(0), PATH(1) },
	{ "renameat", &names, CALL_RENAME, OLD_AT(0), AT(2) },
	{ "renameat2", &names, CALL_RENAME, OLD_AT(0), AT(2), FLAGS(4) },
	{ "unlink", &names, CALL_UNLINK, PATH(0) },
	{ "unlinkat", &names, CALL_UNLINK, AT(0) },
	{ "rmdir", &names, CALL_UNLINK, PATH(0) },

	{ "truncate", &changes, CALL_RESIZE, PATH(0) },
	{ "ftruncate", &changes, CALL_RESIZE, FD(0) },
	{ "fallocate", &allocates, CALL_RESIZE, FD(0) },
	{ "chmod", &changes, CALL_ATTRIBUTES, PATH(0) },
	{ "fchmod", &changes, CALL_ATTRIBUTES, FD(0) },
	{ "fchmodat", &changes, CALL_ATTRIBUTES, AT(0) },
	{ "fchmodat2", &changes, CALL_ATTRIBUTES, AT(0), FLAGS(3) },
	{ "lchown", &changes, CALL_ATTRIBUTES, PATH(0) },
	{ "chown", &changes, CALL_ATTRIBUTES, PATH(0) },
	{ "fchown", &owns, CALL_ATTRIBUTES, FD(0) },
	{ "fchownat", &changes, CALL_ATTRIBUTES, AT(0), FLAGS(4) },
	{ "utimensat", &changes, CALL_ATTRIBUTES, AT(0), FLAGS(3) },
	/* An access control list sets the mode. */
	{ "setxattr", &changes, CALL_ATTRIBUTES, PATH(0) },
	{ "fsetxattr", &changes, CALL_ATTRIBUTES, FD(0) },

	{ "write", &moves, CALL_WRITE, BUFFER },
	{ "pwrite64", &moves, CALL_WRITE, BUFFER, OFFSET },
	{ "writev", &moves, CALL_WRITE, VECTOR },
	{ "pwritev", &moves, CALL_WRITE, VECTOR, OFFSET },
	{ "pwritev2", &moves, CALL_WRITE, VECTOR, OFFSET, FLAGS(5) },
	{ "async write", &moves, CALL_WRITE, BUFFER, OFFSET, FLAGS(5) },
	{ "async splice", &moves, CALL_WRITE, FD(0), .count = ARG(2), OFFSET },
	{ "sendfile", &moves, CALL_WRITE, FD(0), .count = ARG(3) },
	{ "splice", &moves, CALL_WRITE, FD(2), .offset_pointer = ARG(3),
	  .count = ARG(4) },
	{ "copy_file_range", &moves, CALL_WRITE, FD(2),
	  .offset_pointer = ARG(3), .count = ARG(4) },
	{ "ioctl", &clones, CALL_WRITE, FD(0), FLAGS(1),
	  .one_of = { FICLONE, FICLONERANGE } },

	{ "fsync", &uses, CALL_SYNC, FD(0) },
	{ "fdatasync", &uses, CALL_SYNC, CALL_DATA_ONLY, FD(0) },
	{ "msync", &uses_mapping, CALL_SYNC, CALL_DATA_ONLY, FLAGS(2),
	  .any_of = { MS_SYNC } },
	{ "syncfs", &uses, CALL_SYNC_ALL, FD(0) },
	{ "sync", &uses_all, CALL_SYNC_ALL, .fd = 0 },
	{ "sync_file_range", &uses, CALL_WRITE_BACK, FD(0) },

	{ "read", READS, BUFFER },
	{ "pread64", READS, BUFFER, OFFSET },
	{ "readv", READS, VECTOR },
	{ "preadv", READS, VECTOR, OFFSET },
	{ "preadv2", READS, VECTOR, OFFSET },
	{ "close", &uses, CALL_CLOSE, .extra = TRACE_CLOSES, FD(0) },
	{},
};

const struct syscall_row *syscall_named(const char *name)
{
	const struct syscall_row *row = file_syscalls;

	while (strcmp(row->name, name) != 0)
		row++;
	return row;
}

void request_drop(struct request *request)
{
	if (request->fd >= 0)
		close(request->fd);
	request->fd = -1;
	request->row = NULL;
}

bool request_begin(struct tracer *tracer, struct request *request)
{
	const struct syscall_row *row = request->row;

	request->call.kind = row->kind;
	request->call.flags |= row->call_flags;
	request->call.name = request->call.name ?: row->name;
	if (row->handler->begin(tracer, request))
		return true;
	request_drop(request);
	return false;
}

void request_announce(struct tracer *tracer, struct request *request)
{
	struct call *call = &request->call;

	if (call->kind == NR_CALL_KINDS)
		return;
	record_origin(tracer, request);
	stores_collect(tracer, call);
	call->begun = tracer->trace->nr_calls;
	if (tracer->spec.before)
		tracer->spec.before(tracer, tracer->spec.context, call,
				    request->fd);
}

void request_end(struct tracer *tracer, struct request *request, int64_t result)
{
	request->row->handler->end(tracer, request, result);
	request_drop(request);
}

/* We are the pipe's only reader, so a short text need not pass through it. */
static bool take_output(struct tracer *tracer, struct request *request)
{
	size_t size = ARGUMENT(request, count);
	char text[PIPE_BUF];

	if (!request->row->buffer || request->row->offset || !size ||
	    size > sizeof(text) ||
	    !tracee_read(request->thread, ARGUMENT(request, buffer), text,
			 size) ||
	    !tracee_skip_call(request->thread, (int64_t)size))
		return false;
	record_output(tracer, NULL);
	record_text(tracer, &request->call, text, size);
	return true;
}

static bool trust_write(struct tracer *tracer, struct request *request)
{
	struct call *call = &request->call;

	if (!tracer->spec.trusts_writes || !request->exclusive ||
	    !call->asked || (request->flags & O_ACCMODE) == O_RDONLY ||
	    known_file(tracer, call->file)->hashes ||
	    call->asked >
		    tracer->trace->bytes_limit - tracer->trace->bytes_size)
		return false;
	call->length = call->asked;
	call->size = MAX(call->size, call->offset + call->length);
	copy_bytes(tracer, request, call->length);
	record_call(tracer, call, request->fd);
	return true;
}

bool request_end_early(struct tracer *tracer, struct request *request)
{
	bool ended;

	if (request->row->handler != &moves)
		return false;
	if (request->call.kind == CALL_OUTPUT)
		ended = take_output(tracer, request);
	else
		ended = trust_write(tracer, request);
	if (ended)
		request_drop(request);
	return ended;
}
