/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of contract.h for helpers: only one file may include the harness. */
#ifndef SELFTESTS_CONTRACT_OUTPUT_H
#define SELFTESTS_CONTRACT_OUTPUT_H

#include <errno.h>
#include <stdbool.h>

/* How long to wait for an event that is due. Only a failure takes that long. */
int contract_timeout_ms(void);

/* "4096" or "EIO". The text lasts until the calling thread's next call. */
const char *contract_result(long result);

/* What a libc call just returned, with -1 turned into the negative errno. */
static inline long contract_errno(long result)
{
	return result < 0 ? -errno : result;
}

__attribute__((format(printf, 1, 2))) void contract_line(const char *fmt, ...);
bool contract_break_premise(void);

#endif
