/* SPDX-License-Identifier: GPL-2.0-only */
/* The disks of a check, and the one of them that is mounted. */
#ifndef CHECK_BLOCK_DISKS_H
#define CHECK_BLOCK_DISKS_H

#include <fickle.h>

#include "check/block/filesystems.h"

struct disks {
	struct disk_spec spec;
	struct fickle_dev *base; /* as setup left it */
	struct fickle_dev *scratch; /* each state in its turn */
	struct fickle_dev *mounted; /* on CHECK_MOUNT; or NULL */
	bool tracing; /* the scratch disk is, since its state was built */
	int64_t starved; /* its statistic, as it was mounted */
	char *damage; /* what fsck said of the last one to be mounted; or NULL */
	GSList *spare; /* making a disk takes much longer than cloning into one */
};

/* Ends the program if @result, from libfickle, is an error. */
int64_t disk_must(int64_t result, const char *what);

/* Needs @spec. The base starts empty. */
void disks_open(struct disks *disks);
void disks_close(struct disks *disks);

/* An empty disk; one of any content, which is quicker; and its return. */
struct fickle_dev *disks_make(const struct disks *disks);
struct fickle_dev *disks_take(struct disks *disks);
void disks_give_back(struct disks *disks, struct fickle_dev *disk);

void disk_copy(struct fickle_dev *to, struct fickle_dev *from,
	       enum fickle_view view);

/* Makes the filesystem on the base, and mounts it with an empty work folder. */
void disks_format(struct disks *disks);

/* After any fsck. Returns 0 if the work folder is there, or an errno. */
int disks_mount(struct disks *disks, struct fickle_dev *disk);
/* Returns ENOMEM if the module's memory limit failed a request meanwhile. */
int disks_unmount(struct disks *disks);
void disks_sync(void);
/* Whether the mounted filesystem has stopped taking changes. It syncs nothing. */
bool disks_gave_up(void);

/* What a log may take of the memory that the module has left. */
uint64_t disks_room(void);

/* fill.c: makes the mounted filesystem full, with a file outside the work folder. */
void fill_filesystem(uint64_t room_left);
void fill_undo(void);

#endif
