/* SPDX-License-Identifier: GPL-2.0-only */
/* A true lack of room in the model's tmpfs, for what the tracer cannot answer. */
#ifndef CHECK_POSIX_ROOM_H
#define CHECK_POSIX_ROOM_H

#include <stdbool.h>
#include <stdint.h>

/* Leaves only the whole pages of @bytes free. Returns whether it could. */
bool room_limit(uint64_t bytes);
void room_restore(void);

#endif
