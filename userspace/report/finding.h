/* SPDX-License-Identifier: GPL-2.0-only */
/* What merging, baselines and the writers ask about a finding. */
#ifndef REPORT_FINDING_H
#define REPORT_FINDING_H

#include "report/report.h"

/*
 * Whatever is compared is escaped first, so that it still equals itself after
 * a trip through report.json.
 */
#define FORMAT_LINE(fmt)                       \
	({                                     \
		va_list args_;                 \
		char *raw_, *line_;            \
		va_start(args_, fmt);          \
		raw_ = xvasprintf(fmt, args_); \
		va_end(args_);                 \
		line_ = text_line(raw_);       \
		free(raw_);                    \
		line_;                         \
	})

/* Whether the two are equal once escaped. NULL equals only itself. */
bool same_line(const char *one, const char *other);

/* What report_find() knows it by: its identity, or else its key. */
const char *finding_name(const struct finding *finding);
/* As its key, or as one of its other keys. */
bool finding_has_key(const struct finding *finding, const char *key);
/* NULL past the last. */
const char *finding_suspect(const struct finding *finding, size_t index);
bool finding_has_suspect(const struct finding *finding, const char *suspect);

bool entry_differs(const struct report_entry *entry);

/* How many of @total a list of @shown leaves out. Old reports lack some totals. */
uint64_t left_out(uint64_t total, size_t kept, size_t shown);

#endif
