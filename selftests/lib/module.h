/* SPDX-License-Identifier: GPL-2.0-only */
/* The module as a whole: its memory, and loading and unloading it. */
#ifndef SELFTESTS_MODULE_H
#define SELFTESTS_MODULE_H

#include <stdbool.h>
#include <stdint.h>

uint64_t module_memory_used(void);
/* False if the module still holds more than @used at the time limit. */
bool module_memory_returns_to(uint64_t used);

/* These return 0 or a negative errno. A limit of 0 is the default. */
int module_limit_memory(unsigned int mib);

/* Loads the file that $FICKLE_MODULE names. */
int module_load(void);
/* -EWOULDBLOCK while it is in use. */
int module_unload(void);

/*
 * Sets up the kernel's fault injection: @percent of the allocations of tasks
 * with make-it-fail do so, and fail-nth works. It takes a debug
 * kernel; others give -ENOENT.
 */
int allocations_fail(unsigned int percent);

/* After that: the calling thread's @nth allocation from now fails. */
void allocation_fail(unsigned int nth);
/* Takes that back, and says whether it has happened. */
bool allocation_failed(void);

/* Ends it all, and removes the nodes that devtmpfs had no memory to remove. */
void allocations_recover(void);

/* Writes a number or a word to a file in /proc or /sys. */
__attribute__((format(printf, 2, 3))) int knob_set(const char *path,
						   const char *format, ...);

#endif
