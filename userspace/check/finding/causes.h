/* SPDX-License-Identifier: GPL-2.0-only */
/* The causes that a diagnosis can name. */
#ifndef CHECK_FINDING_CAUSES_H
#define CHECK_FINDING_CAUSES_H

/* The better the evidence, the earlier. */
enum cause {
	CAUSE_STARTING_STATE,
	CAUSE_CANNOT_RESTART,
	CAUSE_RECOVERY_TRUSTS,
	CAUSE_ACK_AFTER_FAILED_SYNC,
	CAUSE_SYNC_RETRIED,
	CAUSE_RENAMED_FAILED,
	CAUSE_CLOSE_ERROR_IGNORED,
	CAUSE_READ_ERROR_IGNORED,
	CAUSE_WRITE_ERROR_IGNORED,
	CAUSE_SHORT_WRITE_IGNORED,
	CAUSE_STILL_IN_FLIGHT,
	CAUSE_OVERLAPPED,
	CAUSE_RENAMED_UNFLUSHED,
	CAUSE_UNFLUSHED,
	CAUSE_RENAMED_UNSYNCED,
	CAUSE_WRITE_UNSYNCED,
	CAUSE_TORN,
	CAUSE_REORDERED,
	CAUSE_RENAME_UNDONE,
	CAUSE_BOTH_NAMES,
	CAUSE_UNLINK_UNDONE,
	CAUSE_NEVER_SYNCED,
	CAUSE_CREATE_UNDONE,
	CAUSE_TRUNCATED,
	CAUSE_OVERWRITTEN, /* only an audit names it */
	CAUSE_REMOVED_EARLY,
	CAUSE_STALE_SYNC,
	CAUSE_SIZE_BEFORE_DATA,
	CAUSE_ERROR_MISHANDLED,
	CAUSE_WRITE_FAILED,
	CAUSE_CLOSE_FAILED,
	CAUSE_STORE_FAILED,
	CAUSE_ERROR_UNSEEN,
	CAUSE_NOT_ATOMIC,
	CAUSE_UNKNOWN,
	NR_CAUSES
};

struct cause_info {
	const char *key; /* in findings' keys: it must never change */
	const char *title;
	const char *roles[2]; /* of the call at fault, and of the other */
	const char *fix;
	const char *missing; /* what belongs between the two calls, or NULL */
	const char *relies_on; /* what the program took for granted */
};

extern const struct cause_info causes[NR_CAUSES];

/* A suspect that is no cause alone: a file was rewritten within its old size. */
#define SUSPECT_OVERWRITTEN "overwritten"

#endif
