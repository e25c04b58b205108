// SPDX-License-Identifier: GPL-2.0-only
/* A finding is known again by its key, or by its cause and the function at fault. */
#include "check/again.h"

#include <inttypes.h>
#include <string.h>

#include "check/finding/sites.h"
#include "check/old_baseline.h"
#include "check/run/names.h"
#include "check/sources.h"
#include "report/finding.h"
#include "util/alloc.h"

#define UNFINISHED "the sites of earlier findings were not all tried on "

static const char *text_of(struct json_object *object, const char *name)
{
	return json_object_get_string(json_object_object_get(object, name));
}

/* A report holds only clean text, and a command may hold any byte. */
static struct json_object *escaped(const char *text)
{
	g_autofree char *plain = text ? g_strescape(text, "\"") : NULL;

	return json_new_text(plain);
}

static const char *unescaped(struct json_object *value)
{
	g_autofree char *text =
		value ? g_strcompress(json_object_get_string(value)) : NULL;

	return g_intern_string(text);
}

static void recall_text(const char **text, struct json_object *saved,
			const char *name)
{
	*text = *text ?: unescaped(json_object_object_get(saved, name));
}

static uint64_t number_of(struct json_object *saved, const char *name)
{
	return json_object_get_uint64(json_object_object_get(saved, name));
}

static void remember_list(struct json_object *saved, const char *name,
			  const struct strlist *list)
{
	struct json_object *items = json_set(saved, name, json_new_array());

	for (size_t i = 0; i < list->count; i++)
		json_append(items, escaped(list->items[i]));
}

static void recall_list(struct strlist *list, struct json_object *saved,
			const char *name)
{
	struct json_object *items = json_object_object_get(saved, name);

	if (list->count || !json_object_is_type(items, json_type_array))
		return;
	for (size_t i = 0; i < json_object_array_length(items); i++)
		strlist_add(list,
			    unescaped(json_object_array_get_idx(items, i)) ?:
									     "");
}

/* Of the options that leave out faults; 0 if there are none. */
static uint64_t hash_of_limits(const struct check_config *config)
{
	const struct fault_choice *choice = &config->choice;
	const struct aim *aim = &config->aim;
	g_autofree char *paths = strlist_join(&aim->paths, "\n");
	g_autofree char *text = xasprintf(
		"%x %x %x %x %d %s %s %s %" PRIu64 "/%" PRIu64, config->timings,
		choice->kinds, choice->lastings, choice->caches,
		choice->errors[1] ? 0 : choice->errors[0], paths,
		aim->after ?: "", aim->before ?: "", config->shard,
		config->shards);

	if (config->timings + 1 == 1U << NR_TIMINGS &&
	    (choice->kinds | 1U << FAULT_CLOSE) + 1 == 1U << NR_FAULT_KINDS &&
	    choice->lastings + 1 == 1U << NR_LASTINGS &&
	    choice->caches == DEFAULT_CACHES && choice->errors[1] && !*paths &&
	    !aim->after && !aim->before && config->shards == 1)
		return 0;
	return g_str_hash(text) | 1;
}

void again_remember(const struct check_config *config, struct report *report)
{
	const struct scenario *scenario = &config->scenario;
	struct json_object *saved =
		json_set(report->extra, "scenario", json_new_object());

	for (int kind = 0; kind < NR_PHASES; kind++)
		if (scenario->commands[kind])
			json_set(saved,
				 kind == PHASE_VERIFY && scenario->view ?
					 "view" :
					 phase_names[kind],
				 escaped(scenario->commands[kind]));
	json_set(saved, "folder",
		 escaped(scenario->has_folder ? scenario->folder : NULL));
	json_set(saved, "from", escaped(scenario->from));
	json_set(saved, "user", escaped(scenario->user));
	json_set_bool(saved, "is_command", scenario->is_command);
	json_set_bool(saved, "durable", scenario->durable);
	remember_list(saved, "mkfs_options", &config->mkfs_options);
	remember_list(saved, "mount_options", &config->mount_options);
	json_set_count(saved, "unit", config->unit);
	json_set_bool(saved, "second_cut", config->second_cut);
	json_set_bool(saved, "close", config->choice.kinds & 1U << FAULT_CLOSE);
	json_set_count(saved, "limits", hash_of_limits(config));
}

static struct json_object *saved_in(const struct report *report)
{
	return json_object_object_get(report->extra, "scenario");
}

bool again_recall_scenario(struct check_config *config, const char **folder)
{
	struct json_object *saved = saved_in(config->earlier);
	struct scenario *scenario = &config->scenario;

	for (int kind = 0; kind < NR_PHASES; kind++)
		if (kind != PHASE_VERIFY || !scenario->view)
			recall_text(&scenario->commands[kind], saved,
				    phase_names[kind]);
	if (!scenario->commands[PHASE_VERIFY])
		recall_text(&scenario->view, saved, "view");
	recall_text(&scenario->from, saved, "from");
	recall_text(&scenario->user, saved, "user");
	recall_text(folder, saved, "folder");
	scenario->is_command =
		number_of(saved, "is_command") &&
		g_str_has_prefix(scenario->commands[PHASE_RUN] ?: "", "exec ");
	return *folder || scenario->commands[PHASE_RUN];
}

/* A case is "FILESYSTEM/FAMILY". */
void again_recall_faults(struct check_config *config, unsigned int *filesystems,
			 unsigned int *families)
{
	const struct report *earlier = config->earlier;
	struct json_object *saved = saved_in(earlier);

	for (size_t i = 0; i < earlier->nr_findings; i++) {
		const char *name = earlier->findings[i]->case_name ?: "";
		g_autofree char *fs = xstrndup(name, strcspn(name, "/"));

		*filesystems |= source_bit(fs);
		for (int family = 0; family < NR_FAMILIES; family++)
			if (g_str_has_suffix(name, family_names[family]))
				*families |= 1U << family;
	}
	recall_list(&config->mkfs_options, saved, "mkfs_options");
	recall_list(&config->mount_options, saved, "mount_options");
	config->unit = config->unit ?: number_of(saved, "unit");
	config->second_cut |= number_of(saved, "second_cut");
	if (number_of(saved, "close"))
		config->choice.kinds |= 1U << FAULT_CLOSE;
	if (config->scenario.oracle != ORACLE_VERIFY)
		config->scenario.durable |= number_of(saved, "durable");
}

static const struct finding *next_of(const struct session *session,
				     enum family family, size_t *index)
{
	const struct report *earlier = session->config->earlier;
	char name[32];

	snprintf(name, sizeof(name), "%s/%s", session->source.spec.name,
		 family_names[family]);
	while (earlier && *index < earlier->nr_findings) {
		const struct finding *finding = earlier->findings[(*index)++];

		if (!g_strcmp0(finding->case_name, name))
			return finding;
	}
	return NULL;
}

bool again_wants(const struct session *session, enum family family,
		 enum timing timing)
{
	const struct finding *finding;

	for (size_t i = 0; (finding = next_of(session, family, &i));)
		if (!strcmp(text_of(finding->extra, "run") ?:
							     timing_names[timing],
			    timing_names[timing]))
			return true;
	return false;
}

static void add_pattern(GHashTable *patterns, const char *key)
{
	const char *pattern = strchr(key, ':');

	g_hash_table_add(patterns,
			 (char *)g_intern_string(pattern ? pattern + 1 : ""));
}

/* The files of a finding, under all the names that they now have. "" is any. */
static GHashTable *patterns_of(const struct finding *finding,
			       const struct trace *trace)
{
	GHashTable *patterns = g_hash_table_new(NULL, NULL);
	const char *target = text_of(finding->extra, "fault_file");
	g_autofree bool *concerned = g_new0(bool, trace->nr_files + 1);
	bool any = false;

	add_pattern(patterns, finding->key);
	for (size_t i = 0; i < finding->other_keys.count; i++)
		add_pattern(patterns, finding->other_keys.items[i]);
	if (target)
		g_hash_table_add(patterns, (char *)g_intern_string(target));
	for (size_t i = 0; i < trace->nr_calls; i++)
		if (g_hash_table_contains(patterns,
					  name_pattern(trace->calls[i].path)))
			any = concerned[trace->calls[i].file] = true;
	for (size_t i = 0; i < trace->nr_calls; i++)
		if (trace->calls[i].file && concerned[trace->calls[i].file])
			g_hash_table_add(
				patterns,
				(char *)name_pattern(trace->calls[i].path));
	/* The program has changed so much that any call may be the one. */
	if (!any)
		add_pattern(patterns, "");
	return patterns;
}

bool again_concerns(const struct session *session, enum family family,
		    const struct call *call)
{
	/* A finding belongs to one filesystem, and so to one clean run. */
	static GHashTable *known;
	const struct finding *finding;

	known = known ?: g_hash_table_new(NULL, NULL);
	for (size_t i = 0; (finding = next_of(session, family, &i));) {
		GHashTable *patterns = g_hash_table_lookup(known, finding);
		g_autofree char *place = finding->place ? site_name(call) :
							  NULL;

		if (!patterns) {
			patterns = patterns_of(finding, &session->clean.trace);
			g_hash_table_insert(known, (void *)finding, patterns);
		}
		if (!call->path ||
		    g_hash_table_contains(patterns, g_intern_string("")) ||
		    g_hash_table_contains(patterns, name_pattern(call->path)) ||
		    (place && !strcmp(place, finding->place)))
			return true;
	}
	return false;
}

void again_note_unfinished(struct session *session, enum family family)
{
	report_note(session->report, UNFINISHED "%s",
		    session_case(session, family)->name);
}

/* The same mistake may now show first in another family, or in another file. */
static bool is_same(const struct finding *old, const struct finding *new)
{
	if (old->place && new->place)
		return !strcmp(old->place, new->place) &&
		       !strncmp(old->key, new->key,
				strcspn(old->key, "/") + 1) &&
		       !g_strcmp0(text_of(old->extra, "cause"),
				  text_of(new->extra, "cause"));
	for (size_t i = 0; i < old->other_keys.count; i++)
		if (finding_has_key(new, old->other_keys.items[i]))
			return true;
	return finding_has_key(new, old->key);
}

static const char *status_of(const struct finding *old,
			     const struct report *report, bool narrowed)
{
	g_autofree char *unfinished =
		xasprintf(UNFINISHED "%s", old->case_name ?: "");
	bool tried = false;

	for (size_t i = 0; i < report->nr_findings; i++)
		if (is_same(old, report->findings[i]))
			return "still there";
	for (size_t i = 0; i < report->nr_cases; i++)
		tried |= !g_strcmp0(report->cases[i].name, old->case_name);
	return tried && !narrowed && !report->incomplete &&
			       !report->inconclusive &&
			       !strlist_has(&report->notes, unfinished) ?
		       "gone" :
		       "not seen, but not fully tried";
}

void again_conclude(const struct check_config *config, struct report *report)
{
	struct report *earlier = config->earlier;
	uint64_t limits = hash_of_limits(config);
	bool narrowed = limits &&
			limits != number_of(saved_in(earlier), "limits");
	struct json_object *list =
		json_set(report->extra, "again", json_new_array());
	bool unsure = false;

	old_baseline_update(earlier, report);
	for (size_t i = 0; i < earlier->nr_findings; i++) {
		const struct finding *old = earlier->findings[i];
		struct json_object *item = json_append(list, json_new_object());
		const char *status = status_of(old, report, narrowed);

		json_set_text(item, "key", old->key);
		json_set_text(item, "status", status);
		report_note(report, "earlier finding %zu (%s: %s) is %s", i + 1,
			    old->case_name ?: "", old->title ?: old->key,
			    status);
		unsure |= *status == 'n';
	}
	if (unsure)
		report_inconclusive(
			report,
			"not every earlier finding could be tried again; raise --budget or --max-states, and leave out options that narrow the check");
}
