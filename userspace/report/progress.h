/* SPDX-License-Identifier: GPL-2.0-only */
/* A progress bar on standard error, drawn only if that is a terminal. */
#ifndef REPORT_PROGRESS_H
#define REPORT_PROGRESS_H

#include <stdint.h>

/*
 * Cheap enough to call for every state. A @total of 0 is unknown. With
 * FICKLE_PROGRESS set to "always" or "never", that decides instead, so a guest
 * can draw on the terminal of its host.
 */
void progress_show(const char *label, uint64_t done, uint64_t total,
		   uint64_t findings);

/* Erases the bar. Messages and report_finish() do so themselves. */
void progress_clear(void);

#endif
