/* SPDX-License-Identifier: GPL-2.0-only */
/* File names: which ones the user aims at, and which count as the same. */
#ifndef CHECK_RUN_NAMES_H
#define CHECK_RUN_NAMES_H

#include "util/strlist.h"

/* A glob may match the whole path, a folder above it, or its last part. */
bool name_matches(const char *path, const struct strlist *globs);

/*
 * Returns an interned string in which counters, hashes and random suffixes have
 * become "*". It is part of findings' keys, which baselines keep for ever.
 */
const char *name_pattern(const char *path);

/* Whether it runs scripts, so that its own code says little about a call. */
bool name_is_interpreter(const char *program);

#endif
