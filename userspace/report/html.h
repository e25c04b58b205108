/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of report.html. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "report/report.h"

extern const char html_style[];

void html_timeline(FILE *out, const struct finding *finding);

#endif
