/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A real peer: a server and its client run once undisturbed, and each case places
 * its disturbances by the calls of that run.
 */
#ifndef LOOP_SERVER_SERVER_H
#define LOOP_SERVER_SERVER_H

#include "loop/engine/runner.h"
#include "loop/server/plan.h"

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

struct call_site {
	const char *stack; /* see trace/stack.h; NULL if it cannot be had */
	char *command;
	unsigned int rule;
};

/* A trial with a new server, on a network of its own, and its clients. */
struct exchange {
	struct trial trial; /* comes first */
	const struct reference *reference;
	const GArray *plan;
	bool locates; /* it finds @site, which disturbs the program further */

	/* While it runs. */
	GArray *listeners; /* of struct listener */
	GArray *idle; /* descriptors of idle connections */
	unsigned int first_rule;
	uint64_t hits_before; /* the rules were added */
	bool client_hung; /* even if it was allowed to */

	/* Results. */
	bool after_break; /* it failed a later, undisturbed client */
	char *refusal; /* why a socket could not be attached */
	GArray *fired; /* the disturbances that reached a call */
	struct disturbance last; /* of those, if it @locates */
	struct call_site site;
	struct answer answer;
};

/* Plays the runner's cases on its side. */
void server_play(struct runner *runner);

/* Running one (exchange.c). These return 0, or an exit status after a message. */

/* Runs the client twice, undisturbed, and fills in @reference. */
int exchange_learn(struct exchange *run, struct reference *reference);
int exchange_run(struct exchange *run);
void exchange_free(struct exchange *run);
/* Refuses to go on because of @text, and shows the start of a program's @log. */
int exchange_refuse(const char *text, GBytes *log);

/* Waiting (watch.c). All return early once there is an outcome. */

/* For @trial->at_look: it sees a server's crash, and locates held calls. */
void exchange_at_look(struct trial *trial);
/* Returns false if the server ends, or rests for good, without listening. */
bool await_listeners(struct exchange *run);
/* A client that @may_hang is then left running, without an outcome. */
void await_client(struct exchange *run, bool may_hang);
void await_rest(struct exchange *run);
size_t server_descriptors(const struct exchange *run);
/* Gives the server its patience to get down to @most, and says if it did. */
bool await_descriptors(struct exchange *run, size_t most);

/* Attaching the sockets of one side (sockets.c). */

/* Moves the checker to a new network. Returns false with errno set. */
bool sockets_begin(struct exchange *run);
/* An intercept_fn for the run: for the server's listen, the client's connect. */
bool sockets_intercept(void *context, const struct intercepted *call);
/* Opens an idle connection to each listener, and closes those. */
void sockets_open_idle(struct exchange *run);
void sockets_close_idle(struct exchange *run);
/* Removes the files of a killed server's Unix sockets, so that it can restart. */
void sockets_end(struct exchange *run);

/* Releases @held, and replaces @site with that of its call. */
void site_take(struct call_site *site, struct fickle_dev *dev,
	       const struct fickle_held *held);

/* Reports @failed, with the site that @located found. */
void server_add_finding(struct runner *runner, const struct exchange *failed,
			const struct exchange *located);

#endif
