// SPDX-License-Identifier: GPL-2.0-only
/* What a kernel does to a file's pages in the background, done on command. */
#include "command/handlers.h"
#include "file/file.h"
#include "observe/stats.h"

static int check_pages(struct fickle_call *call, u32 known_flags)
{
	const struct fickle_pages *args = call->args;

	if (args->flags & ~known_flags)
		return fickle_refuse(call, -EINVAL, "a flag is unknown");
	if (args->offset >= call->dev->store->size)
		return fickle_refuse(call, -ERANGE,
				     "the range starts past the device's end");
	return 0;
}

int fickle_cmd_writeback(struct fickle_call *call)
{
	struct fickle_file *file = to_fickle_file(call->dev);
	const struct fickle_pages *args = call->args;
	int ret = check_pages(call, 0);

	if (ret)
		return ret;
	fickle_file_lock(file);
	ret = fickle_file_start_writeback(
		file, fickle_file_span(file, args->offset, args->length));
	fickle_file_unlock(file);
	return ret;
}

int fickle_cmd_evict(struct fickle_call *call)
{
	struct fickle_file *file = to_fickle_file(call->dev);
	const struct fickle_pages *args = call->args;
	int ret = check_pages(call, FICKLE_EVICT_INODE);

	if (ret)
		return ret;
	fickle_file_lock(file);
	ret = fickle_file_evict(file, fickle_file_span(file, args->offset,
						       args->length));
	/* An open is counted before it samples the errors under this lock. */
	if (args->flags & FICKLE_EVICT_INODE && xa_empty(&file->pages) &&
	    !fickle_stat(call->dev, FICKLE_STAT_OPEN)) {
		file->errors = 0;
		file->first_cursor = 0;
	}
	fickle_file_unlock(file);
	return ret;
}
