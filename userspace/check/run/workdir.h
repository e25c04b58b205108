/* SPDX-License-Identifier: GPL-2.0-only */
/* The folder in which every phase runs, in a mount namespace of the check's own. */
#ifndef CHECK_RUN_WORKDIR_H
#define CHECK_RUN_WORKDIR_H

#include <stdbool.h>
#include <stddef.h>

#define CHECK_ROOT "/run/fickle-check"
#define CHECK_MOUNT CHECK_ROOT "/disk"
#define CHECK_WORK CHECK_MOUNT "/work"
#define CHECK_ACKS CHECK_ROOT "/acks"
#define CHECK_BOOT_ID CHECK_ROOT "/boot-id"

/*
 * Makes the namespace. With @on_host it needs no privilege, and no phase can
 * change the user's files. Returns NULL, or what failed, with errno set.
 */
const char *workdir_enter(bool on_host);

/* Puts an empty work folder, in memory, over whatever is there; and takes it off. */
void workdir_cover(void);
void workdir_uncover(void);

/* Sets what $FICKLE_ACKS holds, and how many times the power has been cut. */
void workdir_set_past(const char *acks, size_t size, unsigned int cuts);
bool workdir_rebooted(void);

#endif
