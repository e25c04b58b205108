// SPDX-License-Identifier: GPL-2.0-only
/* A finding is known again by its key, or by its cause and the function at fault. */
#include "check/again.h"

#include <string.h>

#include "check/finding/sites.h"
#include "check/run/names.h"
#include "check/sources.h"
#include "report/finding.h"
#include "util/alloc.h"

#define UNFINISHED "the sites of earlier findings were not all tried on "

static const char *text_of(struct json_object *object, const char *name)
{
	return json_object_get_string(json_object_object_get(object, name));
}

void again_remember(const struct check_config *config, struct report *report)
{
	const struct scenario *scenario = &config->scenario;
	struct json_object *saved =
		json_set(report->extra, "scenario", json_new_object());

	for (int kind = 0; kind < NR_PHASES; kind++)
		if (scenario->commands[kind])
			json_set_text(saved,
				      kind == PHASE_VERIFY && scenario->view ?
					      "view" :
					      phase_names[kind],
				      scenario->commands[kind]);
	json_set_text(saved, "folder",
		      scenario->has_folder ? scenario->folder : NULL);
	json_set_text(saved, "from", scenario->from);
	json_set_text(saved, "user", scenario->user);
	json_set_bool(saved, "is_command", scenario->is_command);
	json_set_bool(saved, "durable", scenario->durable);
}

const char *again_recall_scenario(struct check_config *config)
{
	struct json_object *saved =
		json_object_object_get(config->earlier->extra, "scenario");
	struct scenario *scenario = &config->scenario;

	for (int kind = 0; kind < NR_PHASES; kind++)
		if (!scenario->commands[kind] &&
		    !(kind == PHASE_VERIFY && scenario->view))
			scenario->commands[kind] =
				text_of(saved, phase_names[kind]);
	if (!scenario->commands[PHASE_VERIFY])
		scenario->view = scenario->view ?: text_of(saved, "view");
	scenario->from = scenario->from ?: text_of(saved, "from");
	scenario->user = scenario->user ?: text_of(saved, "user");
	scenario->is_command = json_object_get_boolean(
		json_object_object_get(saved, "is_command"));
	scenario->durable |= json_object_get_boolean(
		json_object_object_get(saved, "durable"));
	return text_of(saved, "folder");
}

void again_recall_faults(const struct report *earlier,
			 unsigned int *filesystems, unsigned int *families)
{
	for (size_t i = 0; i < earlier->nr_findings; i++) {
		struct json_object *extra = earlier->findings[i]->extra;

		*filesystems |= source_bit(text_of(extra, "filesystem"));
		for (int family = 0; family < NR_FAMILIES; family++)
			if (!g_strcmp0(text_of(extra, "family"),
				       family_names[family]))
				*families |= 1U << family;
	}
}

static const struct finding *next_of(const struct session *session,
				     enum family family, size_t *index)
{
	const struct report *earlier = session->config->earlier;

	while (earlier && *index < earlier->nr_findings) {
		const struct finding *finding = earlier->findings[(*index)++];

		if (!g_strcmp0(text_of(finding->extra, "filesystem"),
			       session->source.spec.name) &&
		    !g_strcmp0(text_of(finding->extra, "family"),
			       family_names[family]))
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

bool again_concerns(const struct session *session, enum family family,
		    const struct call *call)
{
	const struct finding *finding;

	for (size_t i = 0; (finding = next_of(session, family, &i));) {
		const char *pattern = strchr(finding->key, ':');
		g_autofree char *place = finding->place ? site_name(call) :
							  NULL;

		if (!pattern || !call->path ||
		    !strcmp(pattern + 1, name_pattern(call->path)) ||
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

static bool is_same(const struct finding *old, const struct finding *new)
{
	if (old->place && new->place)
		return !strcmp(old->place, new->place) &&
		       !g_strcmp0(old->case_name, new->case_name) &&
		       !g_strcmp0(text_of(old->extra, "cause"),
				  text_of(new->extra, "cause"));
	return finding_has_key(new, old->key);
}

static const char *status_of(const struct finding *old,
			     const struct report *report)
{
	g_autofree char *unfinished =
		xasprintf(UNFINISHED "%s", old->case_name ?: "");
	bool tried = false;

	for (size_t i = 0; i < report->nr_findings; i++)
		if (is_same(old, report->findings[i]))
			return "still there";
	for (size_t i = 0; i < report->nr_cases; i++)
		tried |= !g_strcmp0(report->cases[i].name, old->case_name);
	return tried && !report->incomplete && !report->inconclusive &&
			       !strlist_has(&report->notes, unfinished) ?
		       "gone" :
		       "not seen, but not fully tried";
}

void again_conclude(const struct report *earlier, struct report *report)
{
	struct json_object *list =
		json_set(report->extra, "again", json_new_array());
	bool unsure = false;

	for (size_t i = 0; i < earlier->nr_findings; i++) {
		const struct finding *old = earlier->findings[i];
		struct json_object *item = json_append(list, json_new_object());
		const char *status = status_of(old, report);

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
			"not every earlier finding could be tried again; raise --budget");
}
