/* SPDX-License-Identifier: GPL-2.0-only */
/* What runs a workload on a subject, which is a part of the kernel, and judges it. */
#ifndef KERNEL_INTERPRETER_H
#define KERNEL_INTERPRETER_H

#include "kernel/workload.h"

/* The two costly checks: each on every state, or both on a seeded sample. */
#define EFFORT_REORDER (1U << 0)
#define EFFORT_FSCK (1U << 1)
#define EFFORT_SAMPLE (1U << 2)
#define EFFORT_LAST_CUT (1U << 3) /* and no other */

/* What came of one workload. It starts zeroed, and owns its strings. */
struct outcome {
	uint64_t states, fscks, failed_writes;
	GString *transcript; /* if the same kernel always gives the same; or NULL */

	/* The rest is set if the kernel did wrong. The key is the symptom. */
	char *key;
	const char *class;
	char *title, *fault;
	char *said; /* by the @speaker, such as fsck; may be NULL */
	const char *speaker;
	char *reproducer; /* NULL if the interpreter's source() is one */
	bool approximate; /* the reproducer cannot make the same fault */
	bool once; /* it did not come again */
	unsigned int effort; /* that it takes to see it again */
	const char *cause; /* if it is known without shrinking; or NULL */
	size_t victim; /* the operation that was undone, from 1; or 0 */
};

struct subject;

struct interpreter {
	const struct language *language;
	const char *suffix; /* of a reproducer's file */
	/* Once in a process. It ends the program with a message if it fails. */
	void (*open)(const struct subject *subject);
	void (*try)(const struct workload *workload, unsigned int effort,
		    uint64_t seed, struct outcome *outcome);
	/* A reproducer that runs @workload, as a new string. It needs no open(). */
	char *(*source)(const struct subject *subject,
			const struct workload *workload);
};

struct subject {
	const char *name;
	const struct interpreter *interpreter;
	/* For a filesystem. The options may be NULL. */
	const char *filesystem, *fsck;
	const char *mkfs_options, *mount_options;
	bool errors_need_fsck; /* by design, a failed write leaves work for it */
};

static inline void outcome_free(struct outcome *outcome)
{
	if (outcome->transcript)
		g_string_free(outcome->transcript, true);
	g_free(outcome->key);
	g_free(outcome->title);
	g_free(outcome->fault);
	g_free(outcome->said);
	g_free(outcome->reproducer);
	*outcome = (struct outcome){};
}

/* subjects.c: the parts of the kernel that workloads can be tried on. */

/* Ends with {}. */
extern const struct subject subjects[];

/* Returns NULL if there is none. */
const struct subject *subject_find(const char *name);

/*
 * Workloads for epoll and io_uring, on two streams: s0 is like a socket, and s1 like
 * a pipe. One thread does everything and never blocks, so a kernel gives the same
 * transcript each time: a line for each operation, with all that it returned.
 */
extern const struct interpreter epoll_interpreter, uring_interpreter;

#endif
