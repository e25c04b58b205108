/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file may be changed in place if another one, which was synced first, is there to
 * mend it. Only the program can say whether it does, so that is never a finding.
 */
#ifndef AUDIT_JOURNALS_H
#define AUDIT_JOURNALS_H

#include "audit/rewrite.h"

#define RECENT_SYNCS 8

/* What an audit knows of one of the trace's files. Times are positions. */
struct file {
	const char *path; /* NULL while it has no name */
	uint64_t size;
	uint64_t spare; /* of that, at the end: allocated, and never written */
	size_t created, written, synced, rewritten; /* the last time; or 0 */
	size_t changed; /* likewise, in its attributes or names */
	unsigned int syncs; /* that saved data, since it was last empty */
	bool renamed;
	bool reopened;
	bool overwritten; /* not only appended to, or emptied */
	bool is_journal; /* of another file */
	bool counted; /* as a save */
	struct calls unsaved;
	struct rewrite *rewrite; /* that is under way */
	const char *journal; /* which protects that */
	uint64_t reach; /* of its writes */
};

struct journals {
	struct file *recent[RECENT_SYNCS]; /* the last to be synced comes first */
};

void journals_note_sync(struct journals *journals, struct file *file);

/* The name of a file that protects a change to @file now; or NULL. */
const char *journals_find(const struct journals *journals,
			  const struct file *file);

bool is_named_like_a_log(const char *path);
/* As SQLite's are, whose content does not outlast a transaction. */
bool is_named_like_a_journal(const char *path);

#endif
