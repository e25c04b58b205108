// SPDX-License-Identifier: GPL-2.0-only
/* What can be known of a story's files, to compare before and after a power cut. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

#include "story.h"

const char *const story_paths[NR_PATHS] = { ".", "a",	"b",   "c",   "d",
					    "e", "e/a", "d/a", "d/b", LONG };

enum {
	NAME,
	MODE,
	OWNER,
	LINKS,
	SIZE,
	BLOCKS,
	TIMES,
	FLAGS,
	DATA,
	EXTENTS,
	XATTRS
};

static const char *const fact_names[NR_FACTS] = { "name",    "mode",  "owner",
						  "links",   "size",  "blocks",
						  "times",   "flags", "data",
						  "extents", "xattrs" };

static char buffer[256 * BLOCK];

static uint64_t hash(uint64_t seed, const void *bytes, long length)
{
	return length > 0 ? XXH64(bytes, length, seed) : seed + length;
}

/* Which blocks it has, and whether they are written. Extents may merge or split. */
static uint64_t map_of(int fd)
{
	struct fiemap *map = memset(buffer, 0, sizeof(*map));
	uint64_t sum = 0;

	map->fm_length = FIEMAP_MAX_OFFSET;
	map->fm_extent_count = 1024;
	map->fm_flags = FIEMAP_FLAG_SYNC;
	ioctl(fd, FS_IOC_FIEMAP, map);
	for (unsigned int i = 0; i < map->fm_mapped_extents; i++) {
		const struct fiemap_extent *e = &map->fm_extents[i];
		uint64_t kind = e->fe_flags & FIEMAP_EXTENT_UNWRITTEN;

		sum += hash(kind, &(uint64_t){ e->fe_logical + e->fe_length },
			    8) -
		       hash(kind, &e->fe_logical, 8);
	}
	return sum;
}

/* These two do not depend on the order. */
static uint64_t xattrs_of(int fd)
{
	long length = flistxattr(fd, buffer, sizeof(buffer) / 2);
	uint64_t sum = 0;
	char value[512];

	for (char *name = buffer; name < buffer + length;
	     name += strlen(name) + 1)
		sum += hash(hash(0, name, strlen(name)), value,
			    fgetxattr(fd, name, value, sizeof(value)));
	return sum;
}

static uint64_t entries_of(const char *path)
{
	DIR *folder = opendir(path);
	uint64_t sum = 0;

	for (struct dirent *entry; folder && (entry = readdir(folder));)
		sum += hash(entry->d_ino, entry->d_name, strlen(entry->d_name));
	if (folder)
		closedir(folder);
	return sum;
}

static void describe(const char *path, bool fully, uint64_t *facts)
{
	struct statx s = {};
	int fd, flags = 0, generation = 0;

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_ALL, &s))
		return;
	facts[NAME] = hash(s.stx_ino << 32 | s.stx_rdev_minor, buffer,
			   readlink(path, buffer, BLOCK));
	if (!fully && !S_ISREG(s.stx_mode))
		return;
	fd = open(path, O_RDONLY);
	facts[SIZE] = s.stx_size;
	facts[DATA] = S_ISDIR(s.stx_mode) ?
			      entries_of(path) :
			      hash(0, buffer, read(fd, buffer, sizeof(buffer)));
	if (!fully) {
		close(fd);
		return;
	}
	/* This waits for Btrfs's workers, which may yet change the count of blocks. */
	facts[EXTENTS] = map_of(fd);
	statx(fd, "", AT_EMPTY_PATH, STATX_ALL, &s);
	ioctl(fd, FS_IOC_GETFLAGS, &flags);
	ioctl(fd, FS_IOC_GETVERSION, &generation);
	facts[MODE] = s.stx_mode;
	facts[OWNER] = (uint64_t)s.stx_uid << 32 | s.stx_gid;
	facts[LINKS] = s.stx_nlink;
	facts[BLOCKS] = s.stx_blocks;
	facts[TIMES] = hash(0, &s.stx_atime, 4 * sizeof(s.stx_atime));
	facts[FLAGS] = (uint64_t)flags << 32 ^ generation;
	facts[XATTRS] = xattrs_of(fd);
	close(fd);
}

void story_describe(struct outcome *outcome)
{
	memset(outcome->facts, 0, sizeof(outcome->facts));
	for (size_t i = 0; i < NR_PATHS; i++)
		describe(story_paths[i],
			 !strcmp(story_paths[i], outcome->last_synced),
			 outcome->facts[i]);
}

const char *story_ending(const struct outcome *before)
{
	struct outcome after = *before;
	static char ending[2048];
	char lost[1024] = "";

	story_describe(&after);
	for (size_t path = 0; path < NR_PATHS; path++) {
		const uint64_t *old = before->facts[path],
			       *new = after.facts[path];

		for (int fact = 0; fact < NR_FACTS; fact++) {
			if (old[fact] == new[fact])
				continue;
			sprintf(strchr(lost, '\0'), " %.3s:%s",
				story_paths[path], fact_names[fact]);
			if (fact == SIZE)
				sprintf(strchr(lost, '\0'), "=%" PRIu64,
					new[fact]);
			if (fact == NAME)
				break;
		}
	}
	snprintf(ending, sizeof(ending), "%s%s%s", before->syncs,
		 *lost ? "changed" : "kept", lost);
	return ending;
}

bool story_sync_is_undone(const struct outcome *before)
{
	uint64_t now[NR_FACTS] = {};
	const uint64_t *old;
	size_t path = 0;

	while (strcmp(story_paths[path], before->last_synced) != 0)
		path++;
	old = before->facts[path];
	describe(story_paths[path], true, now);
	return now[NAME] != old[NAME] || now[DATA] != old[DATA] ||
	       now[XATTRS] != old[XATTRS];
}
