/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An isolated sandbox has its own loopback, IPC, /dev/shm and /tmp, and PIDs that
 * no earlier one had. So nothing that a program leaves there reaches the next.
 */
#ifndef SANDBOX_ISOLATE_H
#define SANDBOX_ISOLATE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Call it in a private mount namespace, after the last change to the mounts
 * under /tmp. It makes folders in @scratch.
 */
void isolate_prepare(const char *scratch);

/*
 * Call it before that, to keep sandboxes from changing any file outside the mount
 * @writable. The home folder and /var/tmp are then like /tmp, where they can be.
 */
void isolate_protect_files(const char *writable);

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
