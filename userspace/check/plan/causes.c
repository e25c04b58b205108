// SPDX-License-Identifier: GPL-2.0-only
/* What findings say about each cause. */
#include "check/plan/diagnose.h"

#define NOT_SYNCED                                                                    \
	{                                                                             \
		"file-not-synced", "file not synced",                                 \
			"fsync the file, and check the result, before acknowledging." \
	}

#define NO_SECOND_SYNC \
	"Take a failed sync for the loss of all that was written since the last good one: stop and recover, or write it all again. A second sync succeeds without writing anything."

const struct cause_info causes[] = {
	[CAUSE_STARTING_STATE] = {
		"starting-state",
		"verify rejects the starting state",
		"Let verify accept missing files while $FICKLE_ACKS is empty, or create them in setup.",
	},
	[CAUSE_ACK_AFTER_FAILED_SYNC] = {
		"ack-after-failed-sync",
		"acknowledged after a failed sync",
		NO_SECOND_SYNC,
	},
	[CAUSE_SYNC_RETRIED] = {
		"failed-sync-retried",
		"a failed sync was tried again",
		NO_SECOND_SYNC,
	},
	[CAUSE_RENAMED_UNSYNCED] = {
		"file-not-synced-before-rename",
		"file not synced before the rename",
		"fsync the new file before giving it its name.",
	},
	[CAUSE_WRITE_UNSYNCED] = NOT_SYNCED,
	[CAUSE_TORN] = {
		"torn-write",
		"torn write",
		"Only one atomic unit is written at a time. Detect a partial write with a checksum, or write a copy first.",
	},
	[CAUSE_REORDERED] = {
		"writes-not-ordered",
		"writes not ordered",
		"Sync between writes that must reach the disk in order.",
	},
	[CAUSE_RENAME_UNDONE] = {
		"directory-not-synced-after-rename",
		"directory not synced after the rename",
		"fsync the directory after the rename, before acknowledging.",
	},
	[CAUSE_UNLINK_UNDONE] = {
		"directory-not-synced-after-unlink",
		"directory not synced after the unlink",
		"fsync the directory after the unlink, before acknowledging.",
	},
	[CAUSE_NEVER_SYNCED] = NOT_SYNCED,
	[CAUSE_CREATE_UNDONE] = {
		"directory-not-synced-after-create",
		"directory not synced after the creation",
		"fsync the directory that holds the new name before acknowledging.",
	},
	[CAUSE_TRUNCATED] = {
		"truncated-in-place",
		"file truncated before its new content was safe",
		"Write a new file, fsync it, rename it over the old one and fsync the directory.",
	},
	[CAUSE_SIZE_BEFORE_DATA] = {
		"size-before-data",
		"file grew before its data was written",
		"Let recovery discard an unsynced tail, which may read as zeroes.",
	},
	[CAUSE_STALE_SYNC] = NOT_SYNCED,
	[CAUSE_ERROR_MISHANDLED] = {
		"state-after-failed-sync",
		"bad state after a failed sync",
		"Let recovery expect that what a failed sync covered is partly on the disk, and partly only in the page cache.",
	},
	[CAUSE_ERROR_UNSEEN] = {
		"write-error-not-collected",
		"failed write went unnoticed",
		"Check the result of every write and sync, also of those sent through io_uring, and sync each file that matters.",
	},
	[CAUSE_UNKNOWN] = { "unknown", "verify rejects the state", NULL },
};
