/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a harness test into a contract: a promise or an observation. */
#ifndef SELFTESTS_CONTRACT_H
#define SELFTESTS_CONTRACT_H

#include <kselftest_harness.h>

#include "contract_output.h"

/*
 * A contract is a TEST() or TEST_F() that starts with PROMISE() or
 * OBSERVATION(). These macros print TAP comments, which `fickle contracts`
 * reads:
 *
 *	# contract: promise epoll(7)
 *	# contract: observation
 *	# contract: value cached_page=new
 *	# contract: premise broken
 *	# contract: set-up failed
 */

/* An EXPECT states the behaviour. An ASSERT is set-up, and says so as it fails. */
#define __bail(fatal, test)                                  \
	((fatal) ? contract_line("set-up failed") : (void)0, \
	 __bail(fatal, test))

/* The manual page @page, such as "epoll(7)", states this behaviour. */
#define PROMISE(page) contract_line("promise %s", page)

/*
 * Kernels may differ here. Assert only the set-up, such as that the fault
 * fired, and record the rest with OBSERVE().
 */
#define OBSERVATION() contract_line("observation")

/*
 * Records a value, which must be the same in every run on one kernel: no times,
 * ids or addresses. @key is a word that the contract uses once. A promise may
 * record values too.
 */
#define OBSERVE(key, fmt, ...) \
	contract_line("value %s=" fmt, key, ##__VA_ARGS__)

/* Records a count, or the name of a negative errno. */
#define OBSERVE_RESULT(key, result) OBSERVE(key, "%s", contract_result(result))

#define OBSERVE_BOOL(key, yes) OBSERVE(key, "%s", (yes) ? "yes" : "no")

/*
 * Skips the contract unless a probe found the feature. For a body or a fixture's
 * set-up. The harness's own SKIP() would wipe out an earlier failed EXPECT.
 */
#define REQUIRE(present, ...)                          \
	do {                                           \
		if (present)                           \
			break;                         \
		if (_metadata->exit_code == KSFT_FAIL) \
			return;                        \
		SKIP(return, __VA_ARGS__);             \
	} while (0)

/*
 * Marks what the behaviour depends on: PREMISE(EPOLLET, 0). It gives @sound, but
 * @broken if FICKLE_BREAK_PREMISE is set. The contract must then fail or record
 * other values, which proves that it can.
 */
#define PREMISE(sound, broken) (contract_break_premise() ? (broken) : (sound))

#endif
