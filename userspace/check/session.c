// SPDX-License-Identifier: GPL-2.0-only
/* Takes a worker through each filesystem, and keeps its accounts. */
#include "check/session.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "check/explore.h"
#include "check/guest/machine.h"
#include "report/progress.h"
#include "util/alloc.h"
#include "util/clock.h"

#define MIN_SETUP_LIMIT (600 * NSEC_PER_SEC)
#define MIN_BASELINE_LIMIT (60 * NSEC_PER_SEC)
#define SHRINK_GRACE (3 * NSEC_PER_SEC)

const char *const family_names[] = { "power", "fsync", NULL };
const char *const run_mode_names[] = { "undisturbed", "metadata-first",
				       "data-first", NULL };

uint64_t session_workers(const struct session *session)
{
	const struct check_config *config = session->config;

	return config->shards * (config->job ? config->jobs : 1);
}

/* A shard has the same share however many jobs it uses. */
bool session_owns(const struct session *session, uint64_t number)
{
	const struct check_config *config = session->config;

	return number % config->shards == config->shard - 1 &&
	       (!config->job ||
		number / config->shards % config->jobs == config->job - 1);
}

uint64_t session_time_left(const struct session *session)
{
	uint64_t now = clock_now();

	if (session->config->max_states &&
	    session->tried >= session->config->max_states)
		return 0;
	return now < session->deadline ? session->deadline - now : 0;
}

bool session_may_shrink(const struct session *session)
{
	return clock_now() < session->deadline + SHRINK_GRACE;
}

struct report_case *session_case(struct session *session, enum family family)
{
	char name[32];

	snprintf(name, sizeof(name), "%s/%s", session->rig.spec.fs->name,
		 family_names[family]);
	return report_case(session->report, name);
}

bool session_count(struct session *session, enum family family,
		   const struct judgement *judgement)
{
	if (judgement->outcome == OUTCOME_SPOILED) {
		report_skip(
			session->report, 1,
			"states that reached the module's memory limit; raise --memory");
		return false;
	}
	session->tried++;
	session->report->tried++;
	session->report->equal += judgement->equal;
	session_case(session, family)->tried++;
	return judgement->outcome != OUTCOME_ACCEPTED;
}

/* Joins the options that are for all filesystems, or for this one. */
static char *options_for(const struct strlist *given, const char *fs,
			 const char *separator)
{
	struct strlist own = {};
	char *joined;

	for (size_t i = 0; i < given->count; i++) {
		const char *text = given->items[i];
		char *prefix = xstrndup(text, strcspn(text, ":"));

		if (!strchr(text, ':') || !filesystem_find(prefix))
			strlist_add(&own, text);
		else if (!strcmp(prefix, fs))
			strlist_add(&own, text + strlen(prefix) + 1);
		free(prefix);
	}
	joined = own.count ? strlist_join(&own, separator) : NULL;
	strlist_free(&own);
	return joined;
}

static void set_first_limits(const struct check_config *config, struct rig *rig)
{
	uint64_t generous = MAX(config->budget, MIN_BASELINE_LIMIT);

	for (int kind = 0; kind < NR_PHASES; kind++)
		rig->limits[kind] = config->limits[kind] ?: generous;
	if (!config->limits[PHASE_SETUP])
		rig->limits[PHASE_SETUP] = MAX(generous, MIN_SETUP_LIMIT);
}

/* Returns how much of the budget it used. */
static uint64_t check_one(struct session *session, const struct filesystem *fs,
			  uint64_t budget)
{
	const struct check_config *config = session->config;
	char *mkfs = options_for(&config->mkfs_options, fs->name, " ");
	char *mount = options_for(&config->mount_options, fs->name, ",");
	struct rig *rig = &session->rig;
	uint64_t start = clock_now();

	rig->scenario = &config->scenario;
	rig->spec = (struct disk_spec){ fs, mkfs, mount, config->size,
					config->unit };
	session->judge.rig = rig;
	set_first_limits(config, rig);
	progress_show(fs->name, 0, 0, session->report->nr_findings);
	rig_open(rig);
	rig_set_up(rig);
	rig->log_limit = MIN(config->log_limit, rig_free_memory() / 8 * 7);
	session->started += clock_now() - start;
	start = clock_now();
	session->deadline = start + budget;
	explore(session);
	rig_close(rig);
	judge_free(&session->judge);
	table_free(&session->groups);
	free(mount);
	free(mkfs);
	return clock_now() - start;
}

struct report *session_check_all(const struct check_config *config)
{
	uint64_t began = clock_now(), started = began, budget = config->budget;
	struct report *report = report_new("check");

	/* One that is missing must not cost the findings of those before it. */
	machine_enter();
	for (unsigned int left = config->filesystems; left; left &= left - 1)
		filesystem_require_mkfs(&filesystems[__builtin_ctz(left)]);
	for (unsigned int left = config->filesystems; left; left &= left - 1) {
		struct session session = { .config = config,
					   .report = report,
					   .started = started };
		uint64_t used = check_one(&session,
					  &filesystems[__builtin_ctz(left)],
					  budget / __builtin_popcount(left));

		started = session.started;
		/* One that overran does not take the others' shares. */
		budget -= MIN(used, budget / __builtin_popcount(left));
	}
	report->duration_ns = clock_now() - began;
	json_set_real(report->extra, "setup_seconds",
		      (double)(started - began) / NSEC_PER_SEC);
	progress_clear();
	return report;
}
