// SPDX-License-Identifier: GPL-2.0-only
/* Calls that open a file, or that make, move or remove a name. */
#include <stdio.h>
#include <unistd.h>

#include "trace/files.h"
#include "trace/handlers.h"
#include "trace/tracee.h"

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
	if (!(request->flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) &&
	    !(tracer->spec.extras & TRACE_OPENS))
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

const struct syscall_handler open_handler = { begin_open, .end = end_open };
const struct syscall_handler name_handler = { begin_name, .end = end_name };
