/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where in a program a call was made. Native frames are kept as raw addresses, and
 * are turned into lines of source only when a finding needs them.
 *
 * A stack is an interned string, so equal stacks are equal pointers, in any run.
 * It has a line for each frame, innermost first. Recordings store them:
 *
 *   ADDRESS BUILD-ID PATH       native code
 *   @LINE\tFUNCTION\tFILE       a language with a runtime, with C's escapes
 *   #LINE\tFUNCTION\tFILE       the same, but not to be shown
 *   !TEXT                       first, if a runtime's frames could not be read
 */
#ifndef TRACE_STACK_H
#define TRACE_STACK_H

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

#include "report/report.h"

/* For one process, until it exits or calls exec. */
struct unwinder;

/*
 * For a process that is stopped at its exec. Some runtimes then load a helper,
 * which is told the tracer's @extras.
 */
void unwind_prepare(pid_t process, unsigned int extras);

/* For a program that is not traced: a new copy of ours, which does the same. */
char **unwind_environment(void);

struct unwinder *unwinder_new(pid_t process);
void unwinder_free(struct unwinder *unwinder);

/*
 * The stack of @thread, which must be in a ptrace stop; "" if it cannot be read.
 * PTRACE_GET_SYSCALL_INFO gives @pc and @sp.
 */
const char *unwind(struct unwinder *unwinder, pid_t thread, uint64_t pc,
		   uint64_t sp);

/*
 * The program's own frames, as struct report_frame: inlined calls are frames, and
 * runtimes and standard libraries are left out.
 * The array and its strings last for ever. @stack may be NULL.
 */
const GArray *stack_frames(const char *stack);

/* If @stack, which may be NULL, lacks its language's frames, notes why. */
void stack_explain(const char *stack, struct report *report);

/* Programs that ran from below @from are sought below @to; with NULL, nowhere. */
void stack_redirect(const char *from, const char *to);
/* Other programs are sought as if @root were the root folder. */
void stack_seek_programs_in(const char *root);

#endif
