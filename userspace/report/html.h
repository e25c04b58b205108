/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of report.html. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "report/report.h"

extern const char html_style[];

/* Writes @text, escaped as one line, between two pieces of markup, unless NULL. */
void html_put(FILE *out, const char *before, const char *text,
	      const char *after);
void html_timeline(FILE *out, const struct finding *finding);

#endif
