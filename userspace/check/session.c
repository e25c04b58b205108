// SPDX-License-Identifier: GPL-2.0-only
/* Divides the work among workers, and counts what this one has done. */
#include "check/session.h"

#include "util/clock.h"

#define SHRINK_GRACE (3 * NSEC_PER_SEC)

/* A shard has the same share however many jobs it uses. */
bool session_owns(const struct session *session, uint64_t number, uint64_t lot)
{
	const struct check_config *config = session->config;

	return session->alone ||
	       (number % config->shards == config->shard - 1 &&
		lot / config->shards % config->jobs == config->job - 1);
}

uint64_t session_seed(const struct session *session)
{
	const struct check_config *config = session->config;

	return config->seed + (session->alone ? config->job - 1 : 0);
}

uint64_t session_share(const struct session *session, uint64_t count)
{
	uint64_t workers = session->config->shards * session->config->jobs;

	return (count + workers - 1) / workers;
}

bool session_is_full(const struct session *session)
{
	return session->config->max_states &&
	       session->tried >= session->config->max_states;
}

uint64_t session_time_left(const struct session *session)
{
	uint64_t now = clock_now();

	return now < session->deadline && !session_is_full(session) ?
		       session->deadline - now :
		       0;
}

bool session_may_shrink(const struct session *session)
{
	return clock_now() < session->deadline + SHRINK_GRACE;
}

struct report_case *session_case(struct session *session, enum family family)
{
	char name[32];

	snprintf(name, sizeof(name), "%s/%s", session->source.spec.name,
		 family_names[family]);
	return report_case(session->report, name);
}

bool session_count(struct session *session, enum family family,
		   const struct judgement *judgement)
{
	enum outcome outcome = judgement->ruling.outcome;

	if (outcome == OUTCOME_SKIPPED) {
		report_skip(
			session->report, 1,
			"states that reached the module's memory limit; raise --memory");
		return false;
	}
	session->tried++;
	session->report->tried++;
	session->report->equal += judgement->equal;
	session_case(session, family)->tried++;
	if (outcome == OUTCOME_UNDECIDED)
		report_inconclusive(
			session->report,
			"give --view: %s can be left half written, but the command syncs another file first, and may recover by itself",
			judgement->ruling.path);
	return outcome != OUTCOME_ACCEPTED && outcome != OUTCOME_UNDECIDED;
}

void session_note_site(struct session *session, const struct trace *trace,
		       size_t position, bool tried)
{
	const char *stack = position < trace->nr_calls ?
				    trace->calls[position].stack :
				    NULL;

	if (stack && (tried || !g_hash_table_contains(session->sites, stack)))
		g_hash_table_insert(session->sites, (char *)stack,
				    GINT_TO_POINTER(tried));
}
