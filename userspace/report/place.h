/* SPDX-License-Identifier: GPL-2.0-only */
/* Where in the program a call was made, as the writers say it. */
#ifndef REPORT_PLACE_H
#define REPORT_PLACE_H

#include "report/report.h"

/* The part of @path that lies below the absolute @folder, or NULL. */
const char *path_below(const char *path, const char *folder);
/*
 * The index of the first frame that has a line, outside installed packages if
 * there is one; or else the number of frames.
 */
size_t site_first_line(const struct report_site *site);

#endif
