/* SPDX-License-Identifier: GPL-2.0-only */
/* A fresh ext4, XFS or Btrfs on a fickle disk, with nothing in the background. */
#ifndef SELFTESTS_FS_H
#define SELFTESTS_FS_H

#include <fickle.h>
#include <stdbool.h>

#define FS_DISK_SIZE (512ULL << 20)

/**
 * struct test_fs - a filesystem, mounted in the calling process's own namespace
 * @disk: under it; it dies with the process
 * @type: "ext4", "xfs", "btrfs" or "f2fs"; or "ext4_no_journal", "ext4_fast_commit",
 *	"ext4_inline_data", which has fast commits too, or "btrfs_small_nodes"
 * @dir: where it is mounted
 * @options: added to the quiet ones at each mount; may be changed, or NULL
 * @mounted: it is mounted now
 */
struct test_fs {
	struct fickle_dev *disk;
	const char *type;
	char dir[32];
	const char *options;
	bool mounted;
};

/*
 * Functions return 0 or a negative errno. They print what went wrong as a TAP
 * comment.
 */

/*
 * Makes and mounts one; call it before starting threads. -ENOPKG, which is a
 * reason to skip, if mkfs or the kernel's driver is missing.
 */
int fs_make(struct test_fs *fs, const char *type);

/* Also for a zeroed struct, and after fs_make() failed. */
void fs_free(struct test_fs *fs);

bool fs_is(const struct test_fs *fs, const char *driver);

/* The path of @name in it. Lasts for the calling thread's next three calls. */
const char *fs_path(const struct test_fs *fs, const char *name);

/* Opens @name with the flags of open(2); returns a descriptor. */
int fs_open(const struct test_fs *fs, const char *name, int flags);

/* These need all files on it to be closed. */
int fs_mount(struct test_fs *fs);
int fs_unmount(struct test_fs *fs);
int fs_remount(struct test_fs *fs);

/* For a mount that may fail: it says nothing, and does not keep the flusher quiet. */
int fs_try_mount(struct test_fs *fs);

/* After a power cut: unmounts, removes the rules, restores power, mounts. */
int fs_recover(struct test_fs *fs);

/* Cuts the power, keeping nothing of the volatile cache, and recovers. */
int fs_crash(struct test_fs *fs);

/* Drops a file's pages, which must be clean; -EBUSY if any stays. */
int fs_evict(int fd);

/* How many of a file's pages are in the page cache. */
int fs_cached_pages(int fd);

#endif
