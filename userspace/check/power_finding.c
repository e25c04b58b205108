// SPDX-License-Identifier: GPL-2.0-only
/* Groups, shrinks and describes the crash states that verify rejects. */
#include <stdlib.h>

#include "check/findings.h"
#include "check/guest/tree.h"
#include "check/power.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

/* Each step of shrinking a hang can take verify's whole time limit. */
#define MAX_HANGS_IN_SHRINKING 1
#define COMPARISON_TIME (20 * NSEC_PER_SEC)

struct shrinking {
	struct power_explorer *explorer;
	struct judgement *judgement; /* of the smallest state so far */
	unsigned int hangs;
};

static enum shrink_answer still_fails(void *context,
				      const struct crash_state *smaller)
{
	struct shrinking *shrinking = context;
	struct session *session = shrinking->explorer->session;
	struct power_state state = { shrinking->explorer, *smaller };
	struct trial trial = power_trial(&state);
	struct judgement judgement;

	if (!session_may_shrink(session) ||
	    shrinking->hangs == MAX_HANGS_IN_SHRINKING)
		return SHRINK_STOP;
	judge_trial(&session->judge, &trial, &judgement);
	shrinking->hangs += judgement.outcome == OUTCOME_HANG;
	if (judgement.outcome != shrinking->judgement->outcome)
		return SHRINK_PASSES;
	/* Keep the output, where an equal state has none. */
	if (!judgement.equal)
		*shrinking->judgement = judgement;
	return SHRINK_FAILS;
}

static enum event_fate fate_of(const void *context, size_t entry)
{
	const struct power_state *state = context;
	const struct crash_plan *plan = &state->explorer->plan;
	const struct cut *cut = &plan->cuts[state->state.cut];

	for (size_t i = cut->settled; i < plan->nr_writes; i++) {
		const struct disk_write *write = &plan->writes[i];
		uint64_t lost;

		if (write->entry != entry)
			continue;
		if (write->durable < cut->time)
			break;
		lost = state_lost_units(&state->state, i);
		if (lost == write->units || write->visible >= cut->time)
			return FATE_LOST;
		return lost ? FATE_TORN : FATE_KEPT;
	}
	return FATE_DURABLE;
}

static struct lost_write *lost_writes(const struct power_state *state)
{
	const struct crash_plan *plan = &state->explorer->plan;
	struct lost_write *all =
		xcalloc(state->state.nr_losses + 1, sizeof(*all));

	for (size_t i = 0; i < state->state.nr_losses; i++) {
		const struct loss *loss = &state->state.losses[i];
		const struct disk_write *write = &plan->writes[loss->write];
		const struct fickle_log_entry *entry =
			&plan->history->entries[write->entry];
		uint64_t start = write->offset + loss->first * plan->unit;
		uint64_t end = start + loss->count * plan->unit;

		if (start < entry->offset)
			start = entry->offset;
		if (end > entry->offset + entry->length)
			end = entry->offset + entry->length;
		all[i] = (struct lost_write){ write->entry,
					      start - entry->offset,
					      end - start,
					      loss->count < write->units };
	}
	return all;
}

static bool is_starting_state(struct session *session,
			      const struct trial *trial)
{
	uint64_t deadline = clock_now() + COMPARISON_TIME, digest;
	struct rig *rig = &session->rig;
	bool same = !trial->present(trial->context) &&
		    tree_stamp() == session->starting_stamp &&
		    tree_digest(deadline, &digest);

	rig_unmount(rig);
	if (same && !session->starting_digest) {
		rig_copy(rig->scratch, rig->base, FICKLE_VIEW_CURRENT);
		if (!rig_mount(rig, rig->scratch))
			tree_digest(deadline + COMPARISON_TIME,
				    &session->starting_digest);
		rig_unmount(rig);
	}
	return same && digest == session->starting_digest;
}

static void examine(struct power_state *state, struct suspect *suspect)
{
	const struct power_explorer *explorer = state->explorer;
	const struct cut *cut = &explorer->plan.cuts[state->state.cut];
	struct trial trial = power_trial(state);

	free((void *)suspect->evidence.lost);
	suspect->evidence = (struct evidence){
		.history = explorer->plan.history,
		.position = cut->time == NEVER ? SIZE_MAX : cut->position,
		.acks = cut->acks,
		.lost = lost_writes(state),
		.nr_lost = state->state.nr_losses,
		.untouched = !explorer->first_cut && !cut->acks &&
			     is_starting_state(explorer->session, &trial),
	};
	suspect_diagnose(explorer->session, suspect, &trial);
}

static void put_cut(FILE *out, const struct power_state *state)
{
	const struct crash_plan *plan = &state->explorer->plan;
	const struct cut *cut = &plan->cuts[state->state.cut];
	size_t pending = 0, lost = 0, torn = 0;

	for (size_t i = cut->settled; i < cut->end; i++) {
		uint64_t units = state_lost_units(&state->state, i);

		pending += write_is_pending(&plan->writes[i], cut);
		lost += units == plan->writes[i].units;
		torn += units && units < plan->writes[i].units;
	}
	fputs(cut->time == NEVER ? "at the end" :
				   "just before a flush or FUA write completed",
	      out);
	if (!state->explorer->first_cut)
		fprintf(out, ", after %zu acknowledgement%s", cut->acks,
			plural(cut->acks));
	if (lost || torn)
		fprintf(out,
			". Of %zu unflushed write%s, it lost %zu and tore %zu.",
			pending, plural(pending), lost, torn);
	else
		fputs(". Every write that had reached the disk survived; what was only in memory did not.",
		      out);
}

static char *describe(const struct power_state *state, bool smallest)
{
	static const char *const runs[NR_RUN_MODES] = {
		[RUN_UNDISTURBED] = "an undisturbed run",
		[RUN_METADATA_FIRST] =
			"a run whose metadata was committed early",
		[RUN_DATA_FIRST] = "a run whose data was written back early",
	};
	const struct power_state *first = state->explorer->first_cut;
	size_t size;
	char *text;
	FILE *out = xmemstream(&text, &size);

	fprintf(out, "In %s, the power was cut ",
		runs[state->explorer->recording->mode]);
	put_cut(out, first ?: state);
	if (first) {
		fputs(" While verify recovered from that, it was cut again, ",
		      out);
		put_cut(out, state);
	}
	if (!smallest)
		fputs(" There was no time to find out whether fewer losses suffice.",
		      out);
	xmemstream_close(out);
	return text;
}

static struct finding *shrink_and_add(struct power_state *state,
				      struct suspect *suspect,
				      struct judgement *judgement)
{
	struct power_explorer *explorer = state->explorer;
	struct session *session = explorer->session;
	struct shrinking shrinking = { explorer, judgement, 0 };
	size_t before = state->state.nr_losses;
	bool smallest = state_shrink(&state->state, still_fails, &shrinking);
	struct trial trial = power_trial(state);
	struct finding *finding;
	char *description;

	if (state->state.nr_losses < before)
		examine(state, suspect);
	if (!findings_find(session, suspect)) {
		judge_confirm(&session->judge, &trial, judgement);
		recording_build(explorer->recording, &explorer->plan,
				&state->state);
	}
	description = describe(state, smallest);
	suspect->description = description;
	finding = findings_add(session, suspect);
	free(description);
	return finding;
}

static uint64_t number_of(const struct report *report,
			  const struct finding *finding)
{
	uint64_t number = 1;

	while (report->findings[number - 1] != finding)
		number++;
	return number;
}

void power_investigate(struct power_state *state, struct judgement *judgement)
{
	struct power_explorer *explorer = state->explorer;
	struct session *session = explorer->session;
	const struct power_state *first = explorer->first_cut ?: state;
	struct suspect suspect = {
		.family = FAMILY_POWER,
		.stage = explorer->first_cut ? "recovery" : "power",
		.judgement = judgement,
		.timeline = { .fate = fate_of, .context = state },
		.last_event = "the power is cut",
		.run = &first->explorer->recording->run,
		.disk = session->rig.scratch,
	};
	size_t memo = judgement->memo;
	struct finding *finding = NULL;
	uint64_t *group;

	if (memo)
		finding = session->judge.memos[memo - 1].finding;
	if (finding) {
		finding->states++;
		return;
	}
	suspect.acks = power_acks(state, &suspect.acks_size);
	examine(state, &suspect);
	group = findings_group(session, &suspect);
	if (*group) {
		finding = session->report->findings[*group - 1];
		finding->states++;
	} else {
		finding = shrink_and_add(state, &suspect, judgement);
		/* One wavering answer says nothing about similar states. */
		if (judgement->outcome != OUTCOME_UNSTABLE)
			*group = number_of(session->report, finding);
	}
	if (memo)
		session->judge.memos[memo - 1].finding = finding;
	diagnosis_free(&suspect.diagnosis);
	free((void *)suspect.evidence.lost);
}
