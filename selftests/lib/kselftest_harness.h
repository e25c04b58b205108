/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's harness, with time for an emulated kernel under the sanitizers. */
#ifndef SELFTESTS_KSELFTEST_HARNESS_H
#define SELFTESTS_KSELFTEST_HARNESS_H

#pragma GCC system_header
#include_next <kselftest_harness.h>

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 120

#endif
