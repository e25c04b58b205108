/* SPDX-License-Identifier: GPL-2.0-only */
/* How many devices the module has. */
#ifndef SELFTESTS_DEVICES_H
#define SELFTESTS_DEVICES_H

#include <fickle.h>

static inline int count_devices(void)
{
	struct fickle_info info;
	uint64_t cursor = 0;
	int count = 0;

	while (fickle_devices(&cursor, &info, 1) == 1)
		count++;
	return count;
}

#endif
