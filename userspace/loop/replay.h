/* SPDX-License-Identifier: GPL-2.0-only */
/* A finding's file: the arguments of check-loop that play its case again. */
#ifndef LOOP_REPLAY_H
#define LOOP_REPLAY_H

#include "loop/spec.h"
#include "report/report.h"

/* Writes one for each finding. Returns 0, or an exit status after a message. */
int loop_save_replays(const struct loop_spec *spec, struct report *report,
		      const char *folder);

/* Whether @path is meant to be one, going by its name or by its content. */
bool loop_is_replay(const char *path);

/* Adds to @arguments. Returns 0, or an exit status after a message. */
int loop_load_replay(const char *path, struct strlist *arguments);

#endif
