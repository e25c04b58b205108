/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives up privilege. */
#ifndef SELFTESTS_NOBODY_H
#define SELFTESTS_NOBODY_H

#include <grp.h>
#include <unistd.h>

#define NOBODY 65534

/* For good, and with every capability. Returns 0, or -1 with errno set. */
static inline int become_nobody(void)
{
	if (setgroups(0, NULL) || setresgid(NOBODY, NOBODY, NOBODY))
		return -1;
	return setresuid(NOBODY, NOBODY, NOBODY);
}

#endif
