/* SPDX-License-Identifier: GPL-2.0-only */
/* Learns from each phase which files must be under test: see check/run/touched.h. */
#ifndef CHECK_RUN_LEARN_H
#define CHECK_RUN_LEARN_H

#include "check/run/scenario.h"
#include "report/report.h"
#include "trace/spec.h"

/* The phases between these two are rehearsals, and may change any file. */
void learn_begin(const struct scenario *scenario);
void learn_end(void);
/* Whether the set has grown since the last call. */
bool learn_take_growth(void);

/* Whether a phase that needs no trace needs a tracer all the same. */
bool learn_needs_tracer(void);
/* Call these before and after each phase; the first only with a tracer. */
void learn_watch(struct tracer_spec *spec, bool has_trace);
void learn_from_phase(enum phase_kind kind, bool succeeded);

/* Tells which of the files that the last run changed are judged, and which not. */
void learn_report(const struct trace *trace, struct report *report);

/*
 * A worker ends at once if a later phase needs a file that the set lacks, and its
 * report says which. The second passes that on to the workers that start next.
 */
bool learn_wants_more(const struct report *report);
void learn_widen(const struct report *report);
/* Lets no worker end for that reason. */
void learn_forbid_widening(void);
/* In a worker that has gone on: adds the warning. */
void learn_warn(struct report *report);

#endif
