/* SPDX-License-Identifier: GPL-2.0-only */
/* baseline.txt: the identities of a report's findings, for people to review. */
#ifndef REPORT_BASELINE_TEXT_H
#define REPORT_BASELINE_TEXT_H

#include "report/report.h"

#define BASELINE_MARK "# Findings accepted by fickle "

/* @text is valid UTF-8. Returns NULL after a message that names the line. */
struct report *baseline_from_text(const char *path, const char *text,
				  const char *tool);

#endif
