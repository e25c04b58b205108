/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An isolated sandbox has its own loopback, IPC, /dev/shm and /tmp, and PIDs that
 * no earlier one had. So nothing that a program leaves there reaches the next.
 */
#ifndef SANDBOX_ISOLATE_H
#define SANDBOX_ISOLATE_H

#include <stdint.h>

/*
 * Call it in a private mount namespace, after the last change to the mounts
 * under /tmp. It makes two folders in @scratch.
 */
void isolate_prepare(const char *scratch);

/* The highest PID that a sandbox has had. */
uint64_t isolate_last_pid(void);
/* Keeps later sandboxes above @pid, which a stored file may mention. */
void isolate_avoid_pids(uint64_t pid);

/* For the init. The first returns NULL, or what failed, with errno set. */
const char *isolate_enter(void);
uint64_t isolate_current_pid(void);

#endif
