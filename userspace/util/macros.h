/* SPDX-License-Identifier: GPL-2.0-only */
/* The few macros that every part of the command uses. */
#ifndef UTIL_MACROS_H
#define UTIL_MACROS_H

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

#define __printf(a, b) __attribute__((format(printf, a, b)))
#define __noreturn __attribute__((__noreturn__))

#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define GIB (1ULL << 30)
#define TIB (1ULL << 40)

#endif
