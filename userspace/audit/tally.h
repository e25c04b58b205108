/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts what an audit meets by its site, and puts it into the report. */
#ifndef AUDIT_TALLY_H
#define AUDIT_TALLY_H

#include "audit/rewrite.h"
#include "report/report.h"

/* All three must outlast it. */
struct tally *tally_new(struct report *report, const struct trace *trace,
			const struct strlist *ignored);
/* Writes the notes, and frees @tally. */
void tally_finish(struct tally *tally);

void tally_judge(struct tally *tally, const struct rewrite *rewrite);
/* @call is the first to write to a file, and puts no old content at risk. */
void tally_first_save(struct tally *tally, const struct call *call);
/* Only the program can judge what @call changes. @journal may be NULL. */
void tally_needs_view(struct tally *tally, const struct call *call,
		      const char *journal);
/* Nothing has changed since the file's last sync. */
void tally_idle_sync(struct tally *tally, const struct call *call);

#endif
