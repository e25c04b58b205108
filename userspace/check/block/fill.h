/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes the mounted filesystem full, with a file outside the work folder. */
#ifndef CHECK_BLOCK_FILL_H
#define CHECK_BLOCK_FILL_H

#include <stdint.h>

void fill_filesystem(uint64_t room_left);
void fill_undo(void);

#endif
