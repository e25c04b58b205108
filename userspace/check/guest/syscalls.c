// SPDX-License-Identifier: GPL-2.0-only
/* Turns system calls on the work folder into the calls of a history. */
#include "check/guest/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "check/guest/inspect.h"
#include "check/plan/names.h"
#include "util/alloc.h"

/* In a row, the number of an argument plus one, so that 0 is none. */
#define ARG(n) ((n) + 1)

struct row;

struct handler {
	bool (*enter)(struct tracer *tracer, const struct row *row,
		      struct paused_call *paused);
	void (*leave)(struct tracer *tracer, const struct row *row,
		      struct paused_call *paused, int64_t result);
};

struct row {
	const char *name;
	const struct handler *handler;
	unsigned char fd, folder, path, old_folder, old_path, flags;
	enum call_kind kind;
	uint64_t any_of[3]; /* pause only if @flags has one of these */
};

struct link {
	char text[48];
};

static struct link fd_link(pid_t thread, int64_t fd)
{
	struct link link;

	snprintf(link.text, sizeof(link.text), "/proc/%d/fd/%d", thread,
		 (int)fd);
	return link;
}

static struct link row_link(const struct row *row,
			    const struct paused_call *paused)
{
	return fd_link(paused->thread, (int64_t)paused->args[row->fd - 1]);
}

static char *argument(const struct paused_call *paused, unsigned int folder,
		      unsigned int path)
{
	return inspect_argument(paused->thread,
				folder ? (int)paused->args[folder - 1] :
					 AT_FDCWD,
				paused->args[path - 1]);
}

static void react(struct tracer *tracer, const struct effect *effect)
{
	if (tracer->react)
		tracer->react(tracer->context, effect);
}

static void record(struct tracer *tracer, const struct paused_call *paused,
		   struct call *call, enum call_kind kind, const char *path,
		   const char *old_path)
{
	struct history *history = tracer->history;
	struct effect effect = {
		.thread = paused->thread,
		.changed_metadata = kind != CALL_OPEN && kind != CALL_SYNC &&
				    kind != CALL_SYNC_ALL,
		.written_fd = -1,
	};

	call->kind = kind;
	call->position = fickle_stat(tracer->disk, FICKLE_STAT_LOG_ENTRIES);
	history_add_call(history, call, path, old_path);
	effect.call = &history->calls[history->nr_calls - 1];
	react(tracer, &effect);
}

static bool enter_open(struct tracer *tracer, const struct row *row,
		       struct paused_call *paused)
{
	char *path;

	paused->flags = row->flags ? paused->args[row->flags - 1] :
				     O_CREAT | O_WRONLY | O_TRUNC;
	/* The flags of openat2 come first in a struct. */
	if (row->flags && !row->any_of[0] &&
	    !inspect_memory(paused->thread, paused->flags, &paused->flags,
			    sizeof(paused->flags)))
		return false;
	if (!(paused->flags & (O_WRONLY | O_RDWR | O_CREAT)))
		return false;
	path = argument(paused, row->folder, row->path);
	if (path)
		inspect_path(path, true, &paused->before);
	free(path);
	return true;
}

static void leave_open(struct tracer *tracer, const struct row *row,
		       struct paused_call *paused, int64_t result)
{
	struct link link = fd_link(paused->thread, result);
	char *name = result >= 0 ? inspect_link(link.text) : NULL;
	struct call call = {};
	bool created;

	if (name && inspect_path(link.text, true, &call)) {
		created = !paused->before.file.ino ||
			  (paused->flags & O_TMPFILE) == O_TMPFILE;
		if (paused->flags & O_DSYNC)
			call.flags |= CALL_SYNCHRONOUS;
		if (paused->flags & O_RDWR)
			call.flags |= CALL_READABLE;
		if (!created && (paused->flags & O_TRUNC) &&
		    paused->before.size > call.size)
			record(tracer, paused, &paused->before, CALL_TRUNCATE,
			       name, NULL);
		if (created || (paused->flags & O_ACCMODE) != O_RDONLY)
			record(tracer, paused, &call,
			       created ? CALL_CREATE : CALL_OPEN, name, NULL);
	}
	free(name);
}

/* Notes the file that is about to lose its name, or its size. */
static bool enter_path(struct tracer *tracer, const struct row *row,
		       struct paused_call *paused)
{
	char *path = row->old_path ?
			     argument(paused, row->old_folder, row->old_path) :
			     argument(paused, row->folder, row->path);

	if (path && inspect_path(path, false, &paused->before))
		paused->path = inspect_name(path);
	free(path);
	return paused->path || row->old_path;
}

static bool enter_any(struct tracer *tracer, const struct row *row,
		      struct paused_call *paused)
{
	return true;
}

static void leave_old_name(struct tracer *tracer, const struct row *row,
			   struct paused_call *paused, int64_t result)
{
	if (!result)
		record(tracer, paused, &paused->before, row->kind, paused->path,
		       NULL);
}

static void leave_new_name(struct tracer *tracer, const struct row *row,
			   struct paused_call *paused, int64_t result)
{
	char *path = result ? NULL : argument(paused, row->folder, row->path);
	char *name = path ? inspect_name(path) : NULL;
	struct call call = {};

	if (name && inspect_path(path, false, &call))
		record(tracer, paused, &call, row->kind, name, paused->path);
	free(name);
	free(path);
}

static bool enter_fd(struct tracer *tracer, const struct row *row,
		     struct paused_call *paused)
{
	struct link link = row_link(row, paused);

	paused->path = inspect_link(link.text);
	return paused->path && inspect_path(link.text, true, &paused->before);
}

static bool enter_write(struct tracer *tracer, const struct row *row,
			struct paused_call *paused)
{
	return tracer->wants_write && tracer->wants_write(tracer->context) &&
	       enter_fd(tracer, row, paused);
}

static void leave_sync(struct tracer *tracer, const struct row *row,
		       struct paused_call *paused, int64_t result)
{
	bool failed = result == -EIO || result == -ENOSPC || result == -EROFS ||
		      result == -EUCLEAN;

	paused->before.error = failed ? -result : 0;
	if (failed || !result)
		record(tracer, paused, &paused->before,
		       row->kind == CALL_SYNC_ALL ? CALL_SYNC_ALL : CALL_SYNC,
		       paused->path ?: ".", NULL);
}

/* For calls that make nothing durable, but can report a failed writeback. */
static void leave_if_failed(struct tracer *tracer, const struct row *row,
			    struct paused_call *paused, int64_t result)
{
	if (result < 0)
		leave_sync(tracer, row, paused, result);
}

static void leave_change(struct tracer *tracer, const struct row *row,
			 struct paused_call *paused, int64_t result)
{
	struct effect effect = { .thread = paused->thread, .written_fd = -1 };
	struct call after = {};

	leave_if_failed(tracer, row, paused, result);
	if (result < 0 ||
	    !inspect_path(row_link(row, paused).text, true, &after))
		return;
	if (after.size < paused->before.size) {
		record(tracer, paused, &paused->before, CALL_TRUNCATE,
		       paused->path, NULL);
		return;
	}
	effect.changed_metadata = after.size != paused->before.size;
	if (result > 0)
		effect.written_fd = (int)paused->args[row->fd - 1];
	react(tracer, &effect);
}

static bool enter_msync(struct tracer *tracer, const struct row *row,
			struct paused_call *paused)
{
	char *link = inspect_mapping(paused->thread, paused->args[0]);
	bool ours;

	paused->path = link ? inspect_link(link) : NULL;
	ours = paused->path && inspect_path(link, true, &paused->before);
	free(link);
	return ours;
}

static bool enter_mmap(struct tracer *tracer, const struct row *row,
		       struct paused_call *paused)
{
	if ((paused->args[2] & PROT_WRITE) && enter_fd(tracer, row, paused))
		tracer->history->unseen |= UNSEEN_MMAP;
	return false;
}

static bool enter_ring(struct tracer *tracer, const struct row *row,
		       struct paused_call *paused)
{
	tracer->history->unseen |= UNSEEN_RING;
	return false;
}

static const struct handler opens = { enter_open, leave_open };
static const struct handler removes = { enter_path, leave_old_name };
static const struct handler moves = { enter_path, leave_new_name };
static const struct handler makes = { enter_any, leave_new_name };
static const struct handler resizes = { enter_fd, leave_change };
static const struct handler writes = { enter_write, leave_change };
static const struct handler syncs = { enter_fd, leave_sync };
static const struct handler syncs_all = { enter_any, leave_sync };
static const struct handler syncs_mapping = { enter_msync, leave_sync };
static const struct handler writes_back = { enter_fd, leave_if_failed };
static const struct handler maps = { enter_mmap, NULL };
static const struct handler rings = { enter_ring, NULL };

#define PATH(n) .path = ARG(n)
#define AT(n) .folder = ARG(n), .path = ARG((n) + 1)
#define OLD_AT(n) .old_folder = ARG(n), .old_path = ARG((n) + 1)
#define WRITABLE(n) .flags = ARG(n), .any_of = { O_WRONLY, O_RDWR, O_CREAT }

static const struct row rows[] = {
	{ "open", &opens, PATH(0), WRITABLE(1) },
	{ "openat", &opens, AT(0), WRITABLE(2) },
	{ "openat2", &opens, AT(0), .flags = ARG(2) },
	{ "creat", &opens, PATH(0) },
	{ "mkdir", &makes, PATH(0), .kind = CALL_CREATE },
	{ "mkdirat", &makes, AT(0), .kind = CALL_CREATE },
	{ "mknod", &makes, PATH(0), .kind = CALL_CREATE },
	{ "mknodat", &makes, AT(0), .kind = CALL_CREATE },
	{ "symlink", &makes, PATH(1), .kind = CALL_CREATE },
	{ "symlinkat", &makes, AT(1), .kind = CALL_CREATE },
	{ "link", &moves, .old_path = ARG(0), PATH(1), .kind = CALL_LINK },
	{ "linkat", &moves, OLD_AT(0), AT(2), .kind = CALL_LINK },
	{ "rename", &moves, .old_path = ARG(0), PATH(1), .kind = CALL_RENAME },
	{ "renameat", &moves, OLD_AT(0), AT(2), .kind = CALL_RENAME },
	{ "renameat2", &moves, OLD_AT(0), AT(2), .kind = CALL_RENAME },
	{ "unlink", &removes, PATH(0), .kind = CALL_UNLINK },
	{ "unlinkat", &removes, AT(0), .kind = CALL_UNLINK },
	{ "rmdir", &removes, PATH(0), .kind = CALL_UNLINK },
	{ "truncate", &removes, PATH(0), .kind = CALL_TRUNCATE },
	{ "ftruncate", &resizes, .fd = ARG(0) },
	{ "fallocate", &resizes, .fd = ARG(0) },
	{ "write", &writes, .fd = ARG(0) },
	{ "writev", &writes, .fd = ARG(0) },
	{ "pwrite64", &writes, .fd = ARG(0) },
	{ "pwritev", &writes, .fd = ARG(0) },
	{ "pwritev2", &writes, .fd = ARG(0) },
	{ "sendfile", &writes, .fd = ARG(0) },
	{ "splice", &writes, .fd = ARG(2) },
	{ "copy_file_range", &writes, .fd = ARG(2) },
	{ "fsync", &syncs, .fd = ARG(0) },
	{ "fdatasync", &syncs, .fd = ARG(0) },
	{ "syncfs", &syncs, .fd = ARG(0), .kind = CALL_SYNC_ALL },
	{ "sync", &syncs_all, .kind = CALL_SYNC_ALL },
	{ "msync", &syncs_mapping, .flags = ARG(2), .any_of = { MS_SYNC } },
	{ "sync_file_range", &writes_back, .fd = ARG(0) },
	{ "mmap", &maps, .fd = ARG(4), .flags = ARG(3),
	  .any_of = { MAP_SHARED } },
	{ "io_uring_setup", &rings, .fd = 0 },
	{ "io_setup", &rings, .fd = 0 },
};

static scmp_filter_ctx filters[2];

static int add_rule(scmp_filter_ctx filter, size_t index)
{
	const struct row *row = &rows[index];
	int number = seccomp_syscall_resolve_name(row->name), error = 0;

	if (number < 0)
		return 0;
	if (!row->any_of[0])
		return seccomp_rule_add(filter, SCMP_ACT_TRACE(index), number,
					0);
	for (size_t i = 0; i < ARRAY_SIZE(row->any_of) && !error; i++)
		if (row->any_of[i])
			error = seccomp_rule_add(
				filter, SCMP_ACT_TRACE(index), number, 1,
				SCMP_CMP(row->flags - 1, SCMP_CMP_MASKED_EQ,
					 row->any_of[i], row->any_of[i]));
	return error;
}

int syscalls_prepare(bool with_writes)
{
	scmp_filter_ctx filter;
	int error;

	if (filters[with_writes])
		return 0;
	filter = xcheck(seccomp_init(SCMP_ACT_ALLOW));
	/* 32-bit programs run unseen, and su and sudo keep working. */
	error = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW) ?:
			seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0);
	for (size_t i = 0; i < ARRAY_SIZE(rows) && !error; i++)
		if (with_writes || rows[i].handler != &writes)
			error = add_rule(filter, i);
	filters[with_writes] = filter;
	errno = -error;
	return error ? -1 : 0;
}

int syscalls_filter(bool with_writes)
{
	errno = -seccomp_load(filters[with_writes]);
	return errno ? -1 : 0;
}

bool syscalls_enter(struct tracer *tracer, struct paused_call *paused)
{
	/* A filter of the workload's own may have asked for the pause. */
	if (paused->row >= ARRAY_SIZE(rows))
		return false;
	return rows[paused->row].handler->enter(tracer, &rows[paused->row],
						paused);
}

void syscalls_return(struct tracer *tracer, struct paused_call *paused,
		     int64_t result)
{
	rows[paused->row].handler->leave(tracer, &rows[paused->row], paused,
					 result);
}
