// SPDX-License-Identifier: GPL-2.0-only
/* Takes a worker through each of its filesystems. */
#include "check/work.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "check/explore.h"
#include "check/sources.h"
#include "report/progress.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

#define MIN_SETUP_LIMIT (600 * NSEC_PER_SEC)
#define MIN_CLEAN_LIMIT (60 * NSEC_PER_SEC)
#define SITES_OF "sites of "

/* Joins the options that are for all real filesystems, or for this source. */
static char *options_for(const struct strlist *given, const char *fs,
			 const char *separator)
{
	struct strlist own = {};
	char *joined;

	for (size_t i = 0; i < given->count; i++) {
		const char *text = given->items[i];
		g_autofree char *prefix = xstrndup(text, strcspn(text, ":"));

		if (!strchr(text, ':') || !source_bit(prefix))
			strlist_add(&own, text);
		else if (!strcmp(prefix, fs))
			strlist_add(&own, text + strlen(prefix) + 1);
	}
	joined = own.count ? strlist_join(&own, separator) : NULL;
	strlist_free(&own);
	return joined;
}

static void set_first_limits(const struct check_config *config,
			     uint64_t *limits)
{
	uint64_t generous = MAX(config->budget, MIN_CLEAN_LIMIT);

	for (int kind = 0; kind < NR_PHASES; kind++)
		limits[kind] = config->limits[kind] ?: generous;
	if (!config->limits[PHASE_SETUP])
		limits[PHASE_SETUP] = MAX(generous, MIN_SETUP_LIMIT);
}

/* Returns how much of the budget it used. */
static uint64_t check_one(struct session *session, const char *fs,
			  uint64_t budget)
{
	const struct check_config *config = session->config;
	g_autofree char *mkfs = options_for(&config->mkfs_options, fs, " ");
	g_autofree char *mount = options_for(&config->mount_options, fs, ",");
	g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
	struct source *source = &session->source;
	uint64_t start = clock_now();

	source->ops = source_ops_of(fs);
	source->spec =
		(struct source_spec){ fs,	    mkfs,
				      mount,	    config->size,
				      config->unit, config->log_limit,
				      config->seed, !config->no_skip_equal };
	source->scenario = &config->scenario;
	set_first_limits(config, source->limits);
	session->groups = groups;
	session->judge.skip_equal = !config->no_skip_equal;
	session->judge.oracle = (struct oracle){ .source = source,
						 .clean = &session->clean,
						 .report = session->report };
	progress_show(fs, 0, 0, session->report->nr_findings);
	source_set_up(source);
	session->started += clock_now() - start;
	start = clock_now();
	session->deadline = start + budget;
	explore(session);
	source_close(source);
	judge_free(&session->judge);
	return clock_now() - start;
}

static void put_site(void *stack, void *tried, void *sites)
{
	char name[20];

	snprintf(name, sizeof(name), "%" PRIx64,
		 (uint64_t)XXH64(stack, strlen(stack), 0));
	json_set_bool(sites, name, tried);
}

struct report *work_do(const struct check_config *config)
{
	uint64_t began = clock_now(), started = began, budget = config->budget;
	g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
	g_autofree char *name = xasprintf(SITES_OF "%u/%" PRIu64,
					  config->filesystems, config->job);
	const struct source_ops *ops =
		source_ops_of(source_names[__builtin_ctz(config->filesystems)]);
	struct report *report = report_new("check");

	sources_enter(ops);
	sources_take_scenario(&config->scenario);
	/* One that is missing must not cost the findings of those before it. */
	for (unsigned int left = config->filesystems; left; left &= left - 1)
		ops->prepare(&(struct source_spec){
			.name = source_names[__builtin_ctz(left)],
			.size = config->size });
	for (unsigned int left = config->filesystems; left; left &= left - 1) {
		struct session session = { .config = config,
					   .report = report,
					   .started = started,
					   .sites = sites };
		uint64_t share = budget / __builtin_popcount(left);
		uint64_t used = check_one(
			&session, source_names[__builtin_ctz(left)], share);

		started = session.started;
		/* One that overran does not take the others' shares. */
		budget -= MIN(used, share);
	}
	report->duration_ns = clock_now() - began;
	json_set_real(report->extra, "setup_seconds",
		      (double)(started - began) / NSEC_PER_SEC);
	g_hash_table_foreach(sites, put_site,
			     json_set(report->extra, name, json_new_object()));
	return report;
}

void work_count_sites(struct report *report)
{
	g_autoptr(GHashTable) all = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
	unsigned int count;

	json_object_object_foreach(report->extra, name, sites) {
		if (!g_str_has_prefix(name, SITES_OF))
			continue;
		json_object_object_foreach(sites, site, tried) {
			g_hash_table_add(all, (char *)g_intern_string(site));
			if (json_object_get_boolean(tried))
				g_hash_table_add(covered,
						 (char *)g_intern_string(site));
		}
		json_object_object_del(report->extra, name);
	}
	count = g_hash_table_size(all);
	if (!count)
		return;
	json_set_count(report->extra, "call_sites", count);
	json_set_count(report->extra, "call_sites_covered",
		       g_hash_table_size(covered));
	report_note(report, "faults were tried at %u of %u call site%s",
		    g_hash_table_size(covered), count, plural(count));
}
