// SPDX-License-Identifier: GPL-2.0-only
/* Resolves a call's paths as it starts, whether or not there is a file at their end. */
#include <linux/openat2.h>

#include "trace/handlers.h"
#include "trace/syscalls.h"
#include "trace/tracee.h"
#include "util/proc.h"

static bool begin_lookup(struct tracer *tracer, struct request *request)
{
	return false;
}

static const struct syscall_handler lookup = { .begin = begin_lookup };

#define FINDS(what) \
	&lookup, CALL_READ, .extra = TRACE_LOOKUPS, .look = LOOK_##what
#define PATH .path = ARG(0)
#define AT .folder = ARG(0), .path = ARG(1)

const struct syscall_row lookup_syscalls[] = {
	{ "access", FINDS(NAME), PATH },
	{ "faccessat", FINDS(NAME), AT },
	{ "faccessat2", FINDS(NAME), AT },
	{ "readlink", FINDS(NAME), PATH },
	{ "readlinkat", FINDS(NAME), AT },
	{ "statfs", FINDS(NAME), PATH },
	{ "getxattr", FINDS(NAME), PATH },
	{ "lgetxattr", FINDS(NAME), PATH },
	{ "getxattrat", FINDS(NAME), AT, .number = 464 },
	{ "listxattr", FINDS(NAME), PATH },
	{ "llistxattr", FINDS(NAME), PATH },
	{ "listxattrat", FINDS(NAME), AT, .number = 465 },
	{ "file_getattr", FINDS(NAME), AT, .number = 468 },
	{ "file_setattr", FINDS(NAME), AT, .number = 469 },
	{ "inotify_add_watch", FINDS(NAME), .path = ARG(1) },
	{ "stat", FINDS(STATUS), PATH },
	{ "lstat", FINDS(STATUS), PATH },
	{ "newfstatat", FINDS(STATUS), AT },
	{ "statx", FINDS(STATUS), AT },
	{ "execve", FINDS(CONTENT), PATH },
	{ "execveat", FINDS(CONTENT), AT },
	{ "getdents", FINDS(LIST), .folder = ARG(0) },
	{ "getdents64", FINDS(LIST), .folder = ARG(0) },
	/* These reach files in other ways; the last fails for being traced. */
	{ "mount", FINDS(UNKNOWN) },
	{ "open_tree", FINDS(UNKNOWN) },
	{ "open_tree_attr", FINDS(UNKNOWN), .number = 467 },
	{ "fsconfig", FINDS(UNKNOWN) },
	{ "name_to_handle_at", FINDS(UNKNOWN) },
	{ "fanotify_mark", FINDS(UNKNOWN) },
	{ "ptrace", FINDS(UNKNOWN) },
	{},
};

/* Returns a new string, or NULL if a folder on the way is missing. */
static char *resolve(const struct request *request, int folder,
		     uint64_t address, bool follows, bool *exists)
{
	g_autofree char *text =
		address ? tracee_string(request->thread, address) : NULL;
	struct path path = path_of(request, folder, text, follows);
	g_autofree char *name = NULL, *above = NULL;
	auto_fd fd = path_open_folder(&path, &name);
	struct stat found;

	if (fd < 0)
		return NULL;
	above = proc_fd_path(fd);
	*exists = !fstatat(fd, name, &found,
			   AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) &&
		  found.st_nlink;
	return above && *above == '/' && (*name || *exists) ?
		       g_canonicalize_filename(name, above) :
		       NULL;
}

static struct open_how how_opened(const struct request *request)
{
	const struct syscall_row *row = request->row;
	struct open_how how = { .flags = row->flags ? ARGUMENT(request, flags) :
						      O_CREAT | O_TRUNC };

	if (row->buffer)
		tracee_read(request->thread, ARGUMENT(request, buffer), &how,
			    sizeof(how));
	return how;
}

static void tell(struct tracer *tracer, const struct request *request)
{
	const struct syscall_row *row = request->row;
	bool moves = row->kind == CALL_RENAME || row->kind == CALL_LINK;
	bool names = moves || row->kind == CALL_UNLINK;
	struct sight sight = { .kind = row->kind,
			       .lists = row->look == LOOK_LIST,
			       .reads = row->look == LOOK_CONTENT ||
					row->kind == CALL_OPEN };
	g_autofree char *path = NULL, *old_path = NULL;

	if (!(row->path || sight.lists) ||
	    !(names || (tracer->spec.extras & TRACE_LOOKUPS)))
		return;
	if (row->kind == CALL_OPEN &&
	    !(how_opened(request).flags &
	      (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)))
		sight.kind = CALL_READ;
	path = resolve(request, FOLDER(request, folder),
		       ARGUMENT(request, path),
		       !names && row->kind != CALL_CREATE && !row->no_follow,
		       &sight.exists);
	if (moves)
		old_path = resolve(request, FOLDER(request, old_folder),
				   ARGUMENT(request, old_path), false,
				   &sight.exists);
	sight.path = path;
	sight.old_path = old_path;
	if (path && (old_path || !moves))
		tracer->spec.sees(&sight);
}

/* What the call may find out about the file at the end of its path. */
static enum look look_of(const struct request *request)
{
	const struct syscall_row *row = request->row;
	struct open_how how;

	if (row->look)
		return row->look;
	if (row->kind == CALL_UNLINK || row->kind == CALL_RENAME)
		return LOOK_LIST;
	if (!row->path)
		return LOOK_UNKNOWN;
	if (row->kind != CALL_OPEN)
		return LOOK_NAME;
	how = how_opened(request);
	if (how.resolve & RESOLVE_IN_ROOT)
		return LOOK_UNKNOWN;
	if (how.flags & O_PATH)
		return LOOK_STATUS;
	if (how.flags & O_TRUNC)
		return LOOK_NAME;
	return (how.flags & O_ACCMODE) == O_WRONLY ? LOOK_STATUS : LOOK_CONTENT;
}

static void tell_look(look_fn *tell, const struct request *request, int folder,
		      uint64_t address, enum look look)
{
	g_autofree char *text =
		address ? tracee_string(request->thread, address) : NULL;
	struct path path = path_of(request, folder, text, true);
	g_autofree char *name = NULL;
	struct stat found;
	int fd;

	/* As for fstat(): the open has told of that. */
	if (look == LOOK_STATUS && folder != AT_FDCWD && !*path.text)
		return;
	path.looks = tell;
	fd = path_open_folder(&path, &name);
	if (look != LOOK_NAME &&
	    !fstatat(fd, name, &found, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		tell(look, &found, NULL);
	close(fd);
}

static void tell_looks(look_fn *tell, const struct request *request)
{
	const struct syscall_row *row = request->row;
	enum look look = look_of(request);

	if (look == LOOK_UNKNOWN) {
		tell(look, NULL, NULL);
		return;
	}
	tell_look(tell, request, FOLDER(request, folder),
		  ARGUMENT(request, path), look);
	if (row->kind == CALL_RENAME || row->kind == CALL_LINK)
		tell_look(tell, request, FOLDER(request, old_folder),
			  ARGUMENT(request, old_path), LOOK_NAME);
}

/* A row without a name stands for a call that is not known. */
bool sights_want(const struct syscall_row *row)
{
	return row->path || row->look || !*row->name;
}

void sights_tell(struct tracer *tracer, const struct request *request)
{
	if (!request->row || !sights_want(request->row))
		return;
	if (tracer->spec.sees)
		tell(tracer, request);
	if (tracer->spec.looks)
		tell_looks(tracer->spec.looks, request);
}
