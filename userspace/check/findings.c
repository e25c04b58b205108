// SPDX-License-Identifier: GPL-2.0-only
/* Gives a finding its key, its words and its file. */
#include "check/findings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "check/formats/finding_file.h"
#include "sandbox/isolate.h"
#include "check/guest/tree.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/version.h"
#include "vm/worker.h"

#define SHOWN_FACTS 3

/* A class with a @title of its own is no matter of syncs. */
static const struct class
{
	const char *name, *title, *diagnosis;
} classes[] = {
	[OUTCOME_DATA_LOSS] = { .name = "data-loss" },
	[OUTCOME_NEEDS_REPAIR] = { .name = "needs-repair" },
	[OUTCOME_HANG] = { .name = "hang" },
	[OUTCOME_UNMOUNTABLE] = { "unmountable",
				  "the filesystem does not mount",
				  "The filesystem, or an option given to it, is to blame; the application is not." },
	[OUTCOME_UNSTABLE] = { "unstable",
			       "verify gave two answers for one state",
			       "verify rejected this state, and then accepted a fresh copy of it. It depends on chance, on timing or on something outside its folder." },
};

static const struct class *class_of(const struct suspect *suspect)
{
	return &classes[suspect->judgement->outcome];
}

void suspect_diagnose(struct session *session, struct suspect *suspect,
		      const struct trial *trial)
{
	diagnosis_free(&suspect->diagnosis);
	suspect->evidence.look_up = NULL;
	if (trial && !class_of(suspect)->title &&
	    !trial->present(trial->context))
		suspect->evidence.look_up = tree_look_up;
	diagnose(&suspect->evidence, &suspect->diagnosis);
	rig_unmount(&session->rig);
}

static char *make_key(const struct session *session,
		      const struct suspect *suspect)
{
	const struct fact *fact = &suspect->diagnosis.facts[0];
	const struct class *class = class_of(suspect);
	const char *fs = session->rig.spec.fs->name;
	char *raw, *key;

	if (class->title)
		return xasprintf("%s/%s/%s", fs, suspect->stage, class->name);
	raw = xasprintf("%s/%s/%s/%s%s%s", fs, suspect->stage, class->name,
			causes[fact->cause].key, *fact->pattern ? ":" : "",
			fact->pattern);
	key = text_line(raw);
	free(raw);
	return key;
}

struct finding *findings_find(struct session *session,
			      const struct suspect *suspect)
{
	char *key = make_key(session, suspect);
	struct finding *finding = report_find(session->report, key);

	free(key);
	return finding;
}

uint64_t *findings_group(struct session *session, const struct suspect *suspect)
{
	const struct diagnosis *diagnosis = &suspect->diagnosis;
	char *key = make_key(session, suspect);
	uint64_t hash =
		XXH64(key, strlen(key), suspect->judgement->verify.status);

	for (size_t i = 0; i < diagnosis->nr_facts; i++)
		hash = XXH64(diagnosis->facts[i].pattern,
			     strlen(diagnosis->facts[i].pattern),
			     hash + diagnosis->facts[i].cause);
	free(key);
	return table_slot(&session->groups, hash);
}

static char *make_title(const struct suspect *suspect)
{
	const struct fact *fact = &suspect->diagnosis.facts[0];
	const char *start = "", *doubt = "";

	if (class_of(suspect)->title)
		return xstrdup(class_of(suspect)->title);
	if (suspect->judgement->outcome == OUTCOME_HANG)
		start = "verify hangs; ";
	for (size_t i = 1; i < suspect->diagnosis.nr_facts; i++)
		if (strcmp(fact[i].pattern, fact->pattern) != 0)
			doubt = " (the likeliest of several causes)";
	return xasprintf("%s%s%s%s%s", start, causes[fact->cause].title,
			 fact->path ? ": " : "", fact->path ?: "", doubt);
}

static char *make_diagnosis(const struct suspect *suspect)
{
	const struct diagnosis *diagnosis = &suspect->diagnosis;
	size_t size;
	char *text;
	FILE *out;

	if (class_of(suspect)->diagnosis)
		return xstrdup(class_of(suspect)->diagnosis);
	out = xmemstream(&text, &size);
	for (size_t i = 0; i < diagnosis->nr_facts && i < SHOWN_FACTS; i++)
		fprintf(out, "%s%s", i ? " Also: " : "",
			diagnosis->facts[i].text);
	if (suspect->evidence.history->unseen & UNSEEN_RING)
		fputs(" Syncs sent through io_uring or AIO are not seen.", out);
	if (suspect->judgement->outcome == OUTCOME_NEEDS_REPAIR)
		fputs(" After repair, verify accepts the state.", out);
	xmemstream_close(out);
	return text;
}

static void add_output(struct finding *finding, const char *name,
		       const struct phase_result *result, bool with_ending)
{
	char *ending = phase_ending(result), *text;
	size_t size;
	FILE *out = xmemstream(&text, &size);

	fwrite(result->output, 1, result->output_size, out);
	if (with_ending) {
		if (result->output_size &&
		    result->output[result->output_size - 1] != '\n')
			fputc('\n', out);
		fprintf(out, "(%s %s)\n", name, ending);
	}
	xmemstream_close(out);
	finding_add_output(finding, name, text, size);
	free(text);
	free(ending);
}

static void add_outputs(struct finding *finding, const struct suspect *suspect)
{
	const struct judgement *judgement = suspect->judgement;

	add_output(finding, "run", suspect->run,
		   !phase_succeeded(suspect->run));
	if (judgement->outcome == OUTCOME_UNMOUNTABLE)
		finding_add_output(finding, "kernel", judgement->kernel,
				   strlen(judgement->kernel));
	else
		add_output(finding, "verify", &judgement->verify, true);
	if (judgement->repaired)
		add_output(finding, "repair", &judgement->repair, true);
}

static char *file_name(const struct session *session,
		       const struct finding *finding)
{
	const struct check_config *config = session->config;
	uint64_t hash = XXH64(finding->key, strlen(finding->key), 0);
	char job[24] = "";

	/* Each job's own example must stay with its own words. */
	if (config->jobs > 1 && config->job)
		snprintf(job, sizeof(job), "-%" PRIu64, config->job);
	return xasprintf("%s-%s-%08" PRIx64 "%s" FINDING_SUFFIX,
			 session->rig.spec.fs->name, finding->class, hash >> 32,
			 job);
}

static void save(struct session *session, const struct suspect *suspect,
		 struct finding *finding)
{
	const struct rig *rig = &session->rig;
	struct finding_file file = {
		.version = FICKLE_VERSION,
		.kernel = session->report->kernel,
		.key = finding->key,
		.class = finding->class,
		.title = finding->title,
		.description = suspect->description,
		.filesystem = rig->spec.fs->name,
		.mount_options = rig->spec.mount_options,
		.size = rig->spec.size,
		.unit = rig->spec.unit,
		.folder = rig->scenario->folder,
		.has_folder = rig->scenario->has_folder,
		.user = rig->scenario->user,
		.uid = rig->scenario->uid,
		.gid = rig->scenario->gid,
		.run_limit = rig->limits[PHASE_RUN],
		.verify_limit = rig->limits[PHASE_VERIFY],
		.last_pid = isolate_last_pid(),
		.verify_status = suspect->judgement->verify.status,
		.acks = suspect->acks,
		.acks_size = suspect->acks_size,
		.rerun = !!suspect->rerun,
	};
	char *name = file_name(session, finding);
	char *path = xasprintf("%s/%s", session->config->out, name);
	int error;

	memcpy(file.commands, rig->scenario->commands, sizeof(file.commands));
	if (suspect->rerun)
		file.fault = *suspect->rerun;
	error = finding_file_write(path, &file, suspect->disk);
	if (error) {
		report_warn(session->report, "%s could not be saved: %s", path,
			    strerror(error));
		free(name);
	} else {
		finding->replay = name;
	}
	free(path);
}

static void describe(struct session *session, const struct suspect *suspect,
		     struct finding *finding)
{
	const struct fact *fact = &suspect->diagnosis.facts[0];
	const struct class *class = class_of(suspect);
	struct timeline timeline = suspect->timeline;

	finding->case_name =
		xstrdup(session_case(session, suspect->family)->name);
	finding->inconclusive = class->title;
	finding->fault = xstrdup(suspect->description);
	finding->diagnosis = make_diagnosis(suspect);
	if (!class->title && causes[fact->cause].fix)
		finding->fix = xstrdup(causes[fact->cause].fix);
	if (suspect->acks_size)
		finding_add_acks(finding, suspect->acks, suspect->acks_size);
	add_outputs(finding, suspect);
	timeline.evidence = &suspect->evidence;
	timeline_fill(&timeline, finding);
	finding_add_event(finding, EVENT_FAULT, FATE_NONE, "%s",
			  suspect->last_event);
	json_set_text(finding->extra, "filesystem", session->rig.spec.fs->name);
	json_set_text(finding->extra, "family", family_names[suspect->family]);
	if (!class->title)
		json_set_text(finding->extra, "cause", causes[fact->cause].key);
	json_set_count(finding->extra, "lost_writes",
		       suspect->evidence.nr_lost);
	json_set_bool(finding->extra, "on_disk", !suspect->rerun);
	json_set_real(finding->extra, "found_after_seconds",
		      (double)(clock_now() - session->started) / NSEC_PER_SEC);
}

static void add_suspects(struct finding *finding, const struct suspect *suspect)
{
	const struct diagnosis *diagnosis = &suspect->diagnosis;

	for (size_t i = 0; i < diagnosis->nr_facts; i++) {
		const struct fact *fact = &diagnosis->facts[i];
		char *raw = xasprintf("%s:%s", causes[fact->cause].key,
				      fact->pattern);
		char *name = text_line(raw);

		if (!class_of(suspect)->title)
			finding_add_suspect(finding, name);
		free(name);
		free(raw);
	}
}

struct finding *findings_add(struct session *session,
			     const struct suspect *suspect)
{
	struct finding *finding = findings_find(session, suspect);
	char *key, *title;

	if (finding) {
		finding->states++;
		add_suspects(finding, suspect);
		return finding;
	}
	key = make_key(session, suspect);
	title = make_title(suspect);
	finding = report_add_finding(session->report, key,
				     class_of(suspect)->name, "%s", title);
	free(title);
	free(key);
	describe(session, suspect, finding);
	add_suspects(finding, suspect);
	if (session->config->out)
		save(session, suspect, finding);
	worker_publish(session->report);
	return finding;
}
