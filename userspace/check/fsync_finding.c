// SPDX-License-Identifier: GPL-2.0-only
/* Shrinks and describes the fsync faults after which verify rejects a state. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "check/findings.h"
#include "check/fsync.h"
#include "util/alloc.h"
#include "util/units.h"

static bool is_rejected(const struct attempt *attempt, enum view view)
{
	enum outcome outcome = attempt->judgements[view].outcome;

	return outcome != OUTCOME_ACCEPTED && outcome != OUTCOME_SPOILED;
}

static bool is_on_disk(const struct attempt *attempt, enum view view)
{
	return view == VIEW_CUT || attempt->remounted;
}

static const char *view_phrase(const struct attempt *attempt, enum view view)
{
	static const char *const caches[NR_CACHES] = {
		[CACHE_EVICTED] = "with the page cache evicted",
		[CACHE_KEPT] = "with the page cache kept",
		[CACHE_EVICTED_RUNNING] =
			"with the page cache evicted while run went on",
	};

	if (view == VIEW_CUT)
		return "after a power cut";
	return attempt->remounted ? "after a remount" :
				    caches[attempt->fault.cache];
}

static void examine(struct attempt *attempt, enum view view,
		    struct suspect *suspect)
{
	const struct history *history = &attempt->run.history;
	struct disk_view context = { attempt, view };
	struct trial trial = disk_view_trial(&context);
	bool on_disk = is_on_disk(attempt, view);

	*suspect = (struct suspect){
		.family = FAMILY_FSYNC,
		.stage = "fsync",
		.judgement = &attempt->judgements[view],
		.evidence = { .history = history,
			      .position = SIZE_MAX,
			      .acks = history->nr_acks,
			      .faulted = true },
		.acks = history->text,
		.acks_size = history_acks_size(history, history->nr_acks),
		.run = &attempt->run.run,
		.disk = on_disk ? attempt->disks[view] :
				  attempt->session->rig.base,
		.rerun = on_disk ? NULL : &attempt->fault,
	};
	/* What a cut loses besides is no cause of a loss that needs no cut. */
	if (is_rejected(attempt, VIEW_AFTER) && !attempt->remounted)
		on_disk = false;
	suspect_diagnose(attempt->session, suspect, on_disk ? &trial : NULL);
}

static bool has_new_cause(struct attempt *attempt)
{
	bool found = false;

	for (int view = 0; view < NR_VIEWS && !found; view++) {
		struct suspect suspect;

		if (!is_rejected(attempt, view))
			continue;
		examine(attempt, view, &suspect);
		found = !findings_find(attempt->session, &suspect);
		diagnosis_free(&suspect.diagnosis);
	}
	return found;
}

static bool fares_alike(const struct attempt *a, const struct attempt *b)
{
	for (int view = 0; view < NR_VIEWS; view++)
		if (a->judgements[view].outcome != b->judgements[view].outcome)
			return false;
	return true;
}

/* Looks for the same verdicts with 1, 2, 4... failed requests. */
static struct attempt *shrink(struct fsync_explorer *explorer)
{
	struct attempt *found = &explorer->attempts[0], *smaller = found + 1;

	if (found->run.hits == 1 || !has_new_cause(found))
		return found;
	smaller->fault = found->fault;
	smaller->with_cut = found->with_cut;
	for (uint64_t limit = 1;
	     limit < found->run.hits && session_may_shrink(explorer->session);
	     limit *= 2) {
		smaller->fault.limit = limit;
		attempt_run(smaller);
		if (fares_alike(found, smaller))
			return smaller;
	}
	return found;
}

static char *describe(const struct attempt *attempt, enum view view)
{
	const struct history *history = &attempt->run.history;
	char *ending = phase_ending(&attempt->run.run), *request, *text;
	size_t first = 0, size;
	FILE *out = xmemstream(&text, &size);

	while (first + 1 < history->nr_entries && !history->entries[first].rule)
		first++;
	request = timeline_request(history, first);
	fprintf(out, "A %s %s%s failed with %s",
		attempt->fault.kind == FAULT_FLUSH ? "flush of" : "write to",
		request, attempt->fault.kind == FAULT_FLUSH ? "" : ",",
		format_errno(attempt->fault.error).text);
	if (attempt->run.hits > 1)
		fprintf(out, ", and so did %" PRIu64 " more",
			attempt->run.hits - 1);
	fprintf(out, ". run %s. verify rejects the state %s.", ending,
		view_phrase(attempt, view));
	xmemstream_close(out);
	free(request);
	free(ending);
	return text;
}

static void note_view(struct finding *finding, const char *phrase)
{
	char *sentence = xasprintf(" %s.", phrase), *old = finding->fault;

	if (!strstr(old, sentence)) {
		finding->fault = xasprintf("%s Also seen%s", old, sentence);
		free(old);
	}
	free(sentence);
}

static void add_view(struct attempt *attempt, enum view view)
{
	struct session *session = attempt->session;
	struct disk_view context = { attempt, view };
	struct trial trial = disk_view_trial(&context);
	char *description = describe(attempt, view);
	char *last = xasprintf("verify runs %s", view_phrase(attempt, view));
	struct suspect suspect;

	examine(attempt, view, &suspect);
	if (is_on_disk(attempt, view) && !findings_find(session, &suspect))
		judge_confirm(&session->judge, &trial,
			      &attempt->judgements[view]);
	suspect.description = description;
	suspect.last_event = last;
	note_view(findings_add(session, &suspect), view_phrase(attempt, view));
	diagnosis_free(&suspect.diagnosis);
	free(description);
	free(last);
}

/* The cut comes first: its finding replays without a new run. */
void fsync_investigate(struct fsync_explorer *explorer)
{
	struct attempt *attempt = shrink(explorer);

	for (int view = 0; view < NR_VIEWS; view++)
		if (is_rejected(attempt, view))
			add_view(attempt, view);
}
