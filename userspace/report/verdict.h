/* SPDX-License-Identifier: GPL-2.0-only */
/* The judgements and phrases on which all the report formats must agree. */
#ifndef REPORT_VERDICT_H
#define REPORT_VERDICT_H

#include "report/report.h"

/* What a finding makes of its case: pass if accepted, error if inconclusive. */
enum case_result finding_result(const struct finding *finding);
bool finding_in_case(const struct finding *finding,
		     const struct report_case *test);
/* The result of @test once its findings are counted. */
enum case_result case_result(const struct report *report,
			     const struct report_case *test);

uint64_t report_skipped(const struct report *report);
const char *report_unit(const struct report *report);

/* These return new strings, not yet escaped. */

/* Why the verdict is what it is: "2 new findings". */
char *report_summary(const struct report *report);
/* "120 states tried (80 equal to another), 3 skipped" */
char *report_coverage(const struct report *report);
/* "db, 4 KiB at offset 8192" */
char *file_phrase(const struct report_file *file);
/* "(7 more files are as the program saw them)", past @shown that differ; or NULL. */
char *other_files_phrase(const struct finding *finding, size_t shown);
/* "12 bytes", or "absent". Exact, so that two sizes that differ look it. */
char *size_phrase(int64_t size);
/* "fickle replay out/1.finding" */
char *replay_phrase(const char *replay, const char *folder);
/* "6 states of posix/power, ext4/power; not in those tried on xfs" */
char *seen_phrase(const struct report *report, const struct finding *finding);

/* One finding as in the text report, without its heading. */
void finding_write_text(const struct finding *finding, const char *folder,
			FILE *out);

#endif
