/* SPDX-License-Identifier: GPL-2.0-only */
/* A queue is one kind of work that a check has to do. The queues take turns. */
#ifndef CHECK_FAMILY_QUEUE_H
#define CHECK_FAMILY_QUEUE_H

#include "check/plan/order.h"
#include "check/session.h"
#include "util/clock.h"

struct queue;

struct queue_ops {
	/* Returns false if it has nothing to do; it is then not closed. */
	bool (*open)(struct queue *queue);
	/* Tries one more state or fault. Returns false if none is left. */
	bool (*step)(struct queue *queue);
	/* How many this worker has left, at most; or how many that are urgent. */
	uint64_t (*left)(const struct queue *queue, bool urgent);
	void (*close)(struct queue *queue);
};

/* A row of the table in families.c. */
struct queue_row {
	enum family family;
	unsigned int weight; /* its share of the time */
	const char *name; /* for the report, of what it tries */
	const struct queue_ops *ops;

	/* Power cuts: the run that is recorded. */
	enum timing timing;
	unsigned int round;

	/* Other faults: where they go, and which states of each run are judged. */
	void (*list)(struct session *session, GArray *targets);
	bool judges_end; /* as the run left it, without a cut */
	bool can_hurry; /* the start of a run is enough, if it is long */
	unsigned int first_cuts; /* how many at once; more follow in later runs */
};

struct queue {
	const struct queue_row *row;
	struct session *session;
	void *own; /* once it is open */
	bool over;
	uint64_t spent;
	uint64_t pace; /* the quickest step of late, to foresee the next */
};

/* A run that is ended early gets this long at least, since it has to start. */
#define SHORT_RUN (3 * NSEC_PER_SEC)

/*
 * Whether whole runs would leave the budget room for only one of its faults. An
 * earlier finding is looked for wherever it was, or it would pass for fixed.
 */
static inline bool queue_hurries(const struct queue *queue)
{
	const struct session *session = queue->session;

	return queue->row->can_hurry && !session->config->earlier &&
	       session->run_time > MAX(session->config->budget / 3, SHORT_RUN);
}

#endif
