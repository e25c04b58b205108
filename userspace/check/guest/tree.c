// SPDX-License-Identifier: GPL-2.0-only
/* Walks the work folder in the order of its names. */
#include "check/guest/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

#include "check/guest/inspect.h"
#include "check/plan/names.h"
#include "check/plan/table.h"
#include "util/alloc.h"
#include "util/clock.h"

#define EXTENT_BATCH 256

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Returns false as soon as @visit does. */
static bool walk(bool (*visit)(void *context, const FTSENT *entry),
		 void *context)
{
	char root[] = CHECK_WORK, *roots[] = { root, NULL };
	FTS *tree =
		xcheck(fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, by_name));
	const FTSENT *entry;
	bool going = true;

	while (going && (entry = fts_read(tree)))
		if (entry->fts_info != FTS_DP)
			going = visit(context, entry);
	fts_close(tree);
	return going;
}

struct hasher {
	uint64_t hash;
	uint64_t deadline;
	struct table inodes; /* numbered as they are first met */
};

static char buffer[128 * KIB];

static void mix(struct hasher *hasher, const void *data, size_t size)
{
	hasher->hash = XXH64(data, size, hasher->hash);
}

static void mix_number(struct hasher *hasher, uint64_t number)
{
	mix(hasher, &number, sizeof(number));
}

/* Takes the result of a call that filled the buffer. */
static void mix_result(struct hasher *hasher, ssize_t size)
{
	mix_number(hasher, size < 0 ? -errno : size);
	if (size > 0)
		mix(hasher, buffer, size);
}

static bool mix_content(struct hasher *hasher, const FTSENT *entry)
{
	int fd = open(entry->fts_path, O_RDONLY | O_NOATIME | O_CLOEXEC);
	off_t offset = 0;

	if (fd < 0) {
		mix_result(hasher, -1);
		return true;
	}
	while (offset < entry->fts_statp->st_size &&
	       clock_now() < hasher->deadline) {
		ssize_t size = pread(fd, buffer, sizeof(buffer), offset);

		mix_result(hasher, size);
		/* What follows an unreadable block may still differ. */
		offset += size > 0 ? size : FICKLE_BLOCK_SIZE;
	}
	close(fd);
	return offset >= entry->fts_statp->st_size;
}

static void mix_xattrs(struct hasher *hasher, const char *path)
{
	ssize_t size = llistxattr(path, buffer, sizeof(buffer));
	char *names;

	mix_result(hasher, size);
	if (size <= 0)
		return;
	names = xmemdup(buffer, size);
	for (char *name = names; name < names + size; name += strlen(name) + 1)
		mix_result(hasher,
			   lgetxattr(path, name, buffer, sizeof(buffer)));
	free(names);
}

/* Returns whether the file could be examined. */
static bool mix_status(struct hasher *hasher, const FTSENT *entry)
{
	const struct stat *found = entry->fts_statp;

	mix(hasher, entry->fts_path, entry->fts_pathlen);
	if (entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR ||
	    entry->fts_info == FTS_DNR) {
		mix_number(hasher, entry->fts_errno);
		return false;
	}
	mix(hasher,
	    (uint64_t[]){ found->st_mode, found->st_uid, found->st_gid,
			  found->st_nlink, found->st_rdev, found->st_size,
			  found->st_mtim.tv_sec, found->st_mtim.tv_nsec },
	    8 * sizeof(uint64_t));
	return true;
}

static bool digest_file(void *context, const FTSENT *entry)
{
	struct hasher *hasher = context;
	uint64_t *number;

	if (!mix_status(hasher, entry))
		return true;
	number = table_slot(&hasher->inodes, entry->fts_statp->st_ino);
	*number = *number ?: hasher->inodes.used;
	mix_number(hasher, *number);
	mix_xattrs(hasher, entry->fts_path);
	if (S_ISLNK(entry->fts_statp->st_mode))
		mix_result(hasher,
			   readlink(entry->fts_path, buffer, sizeof(buffer)));
	if (S_ISREG(entry->fts_statp->st_mode) && !mix_content(hasher, entry))
		return false;
	return clock_now() < hasher->deadline;
}

bool tree_digest(uint64_t deadline, uint64_t *digest)
{
	struct hasher hasher = { .deadline = deadline };
	bool complete = walk(digest_file, &hasher);

	table_free(&hasher.inodes);
	*digest = hasher.hash;
	return complete;
}

static bool stamp_file(void *context, const FTSENT *entry)
{
	if (mix_status(context, entry))
		mix(context, &entry->fts_statp->st_ctim,
		    sizeof(struct timespec));
	return true;
}

uint64_t tree_stamp(void)
{
	struct hasher hasher = {};

	walk(stamp_file, &hasher);
	return hasher.hash;
}

struct extent {
	uint64_t disk_offset, length, file_offset;
	struct file_id file;
	size_t since; /* before this log entry, another file may have had it */
};

struct namer {
	struct history *history;
	bool map;
	struct extent *extents;
	size_t nr_extents;
};

static size_t last_allocation(const struct history *history, struct file_id id)
{
	for (size_t i = history->nr_calls; i--;) {
		const struct call *call = &history->calls[i];

		if (same_file(call->file, id) &&
		    (call->kind == CALL_CREATE || call->kind == CALL_TRUNCATE))
			return call->position;
	}
	return 0;
}

static void map_file(struct namer *namer, const char *path, struct file_id id)
{
	struct fiemap *map = xcalloc(
		1, sizeof(*map) + EXTENT_BATCH * sizeof(struct fiemap_extent));
	int fd = open(path, O_RDONLY | O_NOATIME | O_CLOEXEC);
	size_t since = last_allocation(namer->history, id);

	while (fd >= 0) {
		map->fm_length = FIEMAP_MAX_OFFSET;
		map->fm_extent_count = EXTENT_BATCH;
		if (ioctl(fd, FS_IOC_FIEMAP, map) || !map->fm_mapped_extents)
			break;
		for (size_t i = 0; i < map->fm_mapped_extents; i++) {
			const struct fiemap_extent *found = &map->fm_extents[i];

			map->fm_start = found->fe_logical + found->fe_length;
			if (!(found->fe_flags & FIEMAP_EXTENT_UNKNOWN))
				*ARRAY_PUSH(&namer->extents,
					    &namer->nr_extents) =
					(struct extent){ found->fe_physical,
							 found->fe_length,
							 found->fe_logical, id,
							 since };
		}
	}
	if (fd >= 0)
		close(fd);
	free(map);
}

static bool name_file(void *context, const FTSENT *entry)
{
	struct namer *namer = context;
	struct call call = { .kind = CALL_EXISTS,
			     .position = namer->history->nr_entries };

	if (entry->fts_info != FTS_F ||
	    !inspect_path(entry->fts_path, false, &call))
		return true;
	if (namer->map)
		map_file(namer, entry->fts_path, call.file);
	history_add_call(namer->history, &call,
			 entry->fts_path + strlen(CHECK_WORK "/"), NULL);
	return true;
}

static int by_place(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	if (a->disk_offset + a->length <= b->disk_offset)
		return -1;
	return a->disk_offset >= b->disk_offset + b->length;
}

static bool is_unowned(const struct fickle_log_entry *entry)
{
	return entry_is_data(entry) && !entry->ino;
}

static void find_owner(const struct namer *namer,
		       struct fickle_log_entry *entry)
{
	const struct extent place = { .disk_offset = entry->offset,
				      .length = 1 };
	const struct extent *extent = bsearch(&place, namer->extents,
					      namer->nr_extents, sizeof(place),
					      by_place);

	if (!extent || entry->index < extent->since)
		return;
	entry->ino = extent->file.ino;
	entry->generation = extent->file.generation;
	entry->file_offset =
		extent->file_offset + entry->offset - extent->disk_offset;
}

void tree_name_files(struct history *history, bool map)
{
	struct namer namer = { .history = history };

	for (size_t i = 0; map && i < history->nr_entries; i++)
		namer.map |= is_unowned(&history->entries[i]);
	walk(name_file, &namer);
	if (!namer.nr_extents)
		return;
	qsort(namer.extents, namer.nr_extents, sizeof(struct extent), by_place);
	for (size_t i = 0; i < history->nr_entries; i++)
		if (is_unowned(&history->entries[i]))
			find_owner(&namer, &history->entries[i]);
	free(namer.extents);
}

bool tree_look_up(const void *context, const char *path,
		  struct recovered_file *file)
{
	char *whole = xasprintf(CHECK_WORK "/%s", path);
	struct call call = {};
	bool found = inspect_path(whole, false, &call);

	free(whole);
	*file = (struct recovered_file){ call.file, call.size };
	return found;
}
