/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An isolated sandbox has its own loopback and IPC, and PIDs that no earlier one
 * had. sandbox/layer.h does as much for its files.
 */
#ifndef SANDBOX_ISOLATE_H
#define SANDBOX_ISOLATE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Warns of what this kernel cannot give. */
void isolate_prepare(void);

/*
 * Moves into a user namespace in which our own user, the only one, has these
 * numbers. Returns 0, or -1 with errno set.
 */
int isolate_become(uid_t uid, gid_t gid);
bool isolate_has_one_user(void);

/* In the caller's network namespace. Returns 0, or -1 with errno set. */
int isolate_raise_loopback(void);

/* The highest PID that a sandbox has had. */
uint64_t isolate_last_pid(void);
/* Keeps later sandboxes above @pid, which a stored file may mention. */
void isolate_avoid_pids(uint64_t pid);

/* For the init. The first returns NULL, or what failed, with errno set. */
const char *isolate_enter(void);
uint64_t isolate_current_pid(void);

#endif
