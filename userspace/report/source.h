/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of the program's source that a finding shows. */
#ifndef REPORT_SOURCE_H
#define REPORT_SOURCE_H

#include <glib.h>

#include "report/report.h"

/* The start of line @number of @file, trimmed, as a new string; or NULL. */
char *source_line(const char *file, uint64_t number);

/* A new array of the frames to quote: each site's own, and those that the fix names. */
GPtrArray *source_frames(const struct finding *finding);

#endif
