// SPDX-License-Identifier: GPL-2.0-only
/* Syncs that name no file by a descriptor. */
#include "trace/files.h"
#include "trace/handlers.h"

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

const struct syscall_handler sync_handler = { begin_always, .end = end_simply };
const struct syscall_handler msync_handler = { begin_msync, .end = end_simply };
