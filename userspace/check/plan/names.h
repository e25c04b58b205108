/* SPDX-License-Identifier: GPL-2.0-only */
/* File names: which ones the user aims at, and which count as the same. */
#ifndef CHECK_PLAN_NAMES_H
#define CHECK_PLAN_NAMES_H

#include "util/strlist.h"

/* Where every phase runs, and what the names in reports are relative to. */
#define CHECK_ROOT "/run/fickle-check"
#define CHECK_MOUNT CHECK_ROOT "/disk"
#define CHECK_WORK CHECK_MOUNT "/work"

/* A glob may match the whole path, a folder above it, or its last part. */
bool name_matches(const char *path, const struct strlist *globs);

/*
 * Returns a new string in which counters, hashes and random suffixes have
 * become "*". It is part of findings' keys, which baselines keep for ever.
 */
char *name_pattern(const char *path);

#endif
