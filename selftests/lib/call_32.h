/* SPDX-License-Identifier: GPL-2.0-only */
/* System calls that the kernel takes for those of a 32-bit x86 program. */
#ifndef SELFTESTS_CALL_32_H
#define SELFTESTS_CALL_32_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NR_GETPID_32 20

/* A number and up to six arguments. It returns a negative errno on failure. */
#define CALL_32(number, ...) call_32(number, (const uint32_t[6]){ __VA_ARGS__ })

static inline int call_32(int number, const uint32_t *arguments)
{
#ifdef __x86_64__
	register uint64_t sixth asm("r12") = arguments[5];

	asm volatile("xchg %%r12, %%rbp; int $0x80; xchg %%r12, %%rbp"
		     : "+a"(number), "+r"(sixth)
		     : "b"(arguments[0]), "c"(arguments[1]), "d"(arguments[2]),
		       "S"(arguments[3]), "D"(arguments[4])
		     : "r8", "r9", "r10", "r11", "memory");
	return number;
#else
	return -ENOSYS;
#endif
}

static inline bool has_32_bit_calls(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(CALL_32(NR_GETPID_32, 0) != getpid());
	return waitpid(child, &status, 0) == child && !status;
}

/* A zeroed page that such a call can point to. */
static inline void *page_32(void)
{
	return mmap((void *)(1UL << 30), 1, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

#endif
