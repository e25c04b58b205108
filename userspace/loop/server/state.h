/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known about one run of a server and its clients. */
#ifndef LOOP_SERVER_STATE_H
#define LOOP_SERVER_STATE_H

#include "loop/program.h"
#include "loop/server/plan.h"
#include "loop/server/site.h"
#include "loop/spec.h"

enum trial_outcome {
	TRIAL_GOING, /* at the end, it has passed */
	TRIAL_HANG,
	TRIAL_SPIN,
	TRIAL_WRONG_BYTES,
	TRIAL_CRASH,
	TRIAL_LEAK,
	TRIAL_UNDECIDED,
};

struct answer {
	int status; /* the client's, from wait(2) */
	GBytes *output;
};

/* What happens without disturbances. */
struct reference {
	GArray *calls; /* see plan_counts() */
	bool calls_lost; /* the trace kept only the last */
	struct answer first;
	bool one_client; /* the server ends after it */
	bool same_status, same_output; /* for a second client of one server */
	size_t descriptors; /* of the server, after that */
	bool descriptors_grow;
};

struct trial {
	/* Inputs. */
	const struct loop_spec *spec;
	enum loop_side side;
	const struct reference *reference;
	const struct server_case *what;
	const GArray *plan;
	bool locates; /* it finds @site, which disturbs the program further */

	/* While it runs. */
	struct fickle_dev *dev;
	struct fickle_info info;
	struct program programs[2]; /* by enum loop_side */
	GArray *listeners; /* of struct listener */
	GArray *idle; /* descriptors of idle connections */
	unsigned int first_rule;
	uint64_t hits_before; /* the rules were added */
	bool client_hung; /* even if it was allowed to */

	/* Results. The first outcome stays. */
	enum trial_outcome outcome;
	char *what_happened; /* "the server exited with status 1" */
	const char *waker; /* what might yet have ended a hang or a leak */
	bool wake_helped;
	bool after_break; /* it happened to a later, undisturbed client */
	bool off_model;
	char *refusal; /* why a socket could not be attached */
	GArray *fired; /* the disturbances that reached a call */
	struct disturbance last; /* of those, if it @locates */
	struct call_site site;
	GArray *events;
	struct answer answer;
	GBytes *logs[2]; /* by enum loop_side */
};

static inline uint64_t trial_stat(const struct trial *trial,
				  enum fickle_stat stat)
{
	return trial->info.stats[stat];
}

static inline const char *side_name(enum loop_side side)
{
	return side == LOOP_SERVER ? "server" : "client";
}

#endif
