/* SPDX-License-Identifier: GPL-2.0-only */
/* What a phase sees: its own /proc, /tmp, /dev/shm, loopback and PIDs. */
#ifndef CHECK_GUEST_SANDBOX_H
#define CHECK_GUEST_SANDBOX_H

#include <stdint.h>

/* Call once, after the last change to the mounts under /tmp. */
void sandbox_prepare(void);

/*
 * For the first process of new namespaces. Returns NULL, or what failed, with
 * errno set.
 */
const char *sandbox_enter(void);
/* For the same process, as the phase ends. */
void sandbox_leave(void);

/* The highest PID that a phase has had. Later phases get higher ones. */
uint64_t sandbox_last_pid(void);
/* Keeps later phases above @pid, which a stored disk may mention. */
void sandbox_avoid_pids(uint64_t pid);

#endif
