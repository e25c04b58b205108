/* SPDX-License-Identifier: GPL-2.0-only */
/* Hands a peer the cases of this job, one by one, and takes their results. */
#ifndef LOOP_ENGINE_RUNNER_H
#define LOOP_ENGINE_RUNNER_H

#include "loop/engine/trial.h"
#include "report/report.h"

/* Members of @extra by which jobs tell their parent more; it removes them. */
#define EXTRA_CAUSE "cause" /* findings with the same are joined */
#define EXTRA_POINT "point" /* which run of a case that has several */
#define EXTRA_POLLED "polled"

struct runner {
	const struct loop_spec *spec;
	struct report *report;
	const struct loop_case *cases;
	enum loop_side side;
	uint64_t deadline;
	int status; /* an exit status, which ends the check */
	const char *stop; /* why the rest of the cases are skipped */

	/* The case being played. */
	const struct loop_case *what;
	char name[64]; /* "server/reset" */
	unsigned int point;
	uint64_t started;
};

/* Whether the user chose @what, for that @side. */
bool runner_plays(const struct loop_spec *spec, enum loop_side side,
		  const struct loop_case *what);
/* Moves on to the next case. Returns false after the last. */
bool runner_next(struct runner *runner);
/* Whether the piece of work with this @index falls to this job. */
bool runner_is_mine(unsigned int index);
/* Whether the budget is spent. If so, the check is inconclusive. */
bool runner_out_of_time(struct runner *runner);

/* These give the case its result. One that passes has only tried something. */
void runner_tried(struct runner *runner, uint64_t count);
void runner_skip(struct runner *runner, const char *reason);
void runner_cannot_judge(struct runner *runner, const char *format, ...)
	__printf(2, 3);
/* Adds a finding with the first @events of @trial. @cause may be NULL. */
struct finding *runner_fail(struct runner *runner, const struct trial *trial,
			    size_t events, const char *cause);
/* Call it after each trial. */
void runner_check_model(struct runner *runner, const struct trial *trial);

/* A device's trace, in words (events.c). */

void loop_add_events(struct finding *finding, const struct fickle_event *events,
		     size_t count);
/* Sets the diagnosis and the fix, or adds a sentence to the diagnosis. */
void loop_explain(struct finding *finding, const char *diagnosis,
		  const char *fix);
void loop_explain_more(struct finding *finding, const char *format, ...)
	__printf(2, 3);
/* Explains a spin by what its last events go round on. */
void loop_explain_spin(struct finding *finding, const GArray *events);
/* Shows at @most so many of @bytes, which may be NULL, starting @from. */
void loop_add_bytes(struct finding *finding, const char *name, GBytes *bytes,
		    size_t from, size_t most);

#endif
