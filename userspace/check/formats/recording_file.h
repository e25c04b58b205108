/* SPDX-License-Identifier: GPL-2.0-only */
/* Recordings as files, so that shards and jobs explore the same run. */
#ifndef CHECK_FORMATS_RECORDING_FILE_H
#define CHECK_FORMATS_RECORDING_FILE_H

#include "check/source.h"

/* Returns false if @folder already has one for this filesystem and timing. */
bool recording_save(const struct recording *recording, const char *folder);

/*
 * Takes the place of making the run. Returns false if @folder has none. One that
 * is damaged, or of another scenario, ends the program with status 2.
 */
bool recording_load(struct recording *recording, const char *folder);

#endif
