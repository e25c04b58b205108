// SPDX-License-Identifier: GPL-2.0-only
/* Tells a broken or toothless scenario before any state is judged by it. */
#include "check/baseline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "check/formats/recording_file.h"
#include "check/guest/machine.h"
#include "util/alloc.h"
#include "util/clock.h"

#define MIN_RUN_LIMIT (10 * NSEC_PER_SEC)
#define MIN_VERIFY_LIMIT (10 * NSEC_PER_SEC)
#define STDIO_BLOCK 1024

static void set_limits(struct session *session, uint64_t run, uint64_t verify)
{
	const uint64_t *given = session->config->limits;
	uint64_t *limits = session->rig.limits;

	session->run_time = run;
	session->judge.verify_time = verify;
	session->judge.own_limit = !given[PHASE_VERIFY];
	limits[PHASE_RUN] = given[PHASE_RUN] ?: MAX(MIN_RUN_LIMIT, 5 * run);
	limits[PHASE_VERIFY] = given[PHASE_VERIFY] ?:
				       MAX(MIN_VERIFY_LIMIT, 10 * verify);
}

static void set_all_acks(const struct history *history)
{
	rig_set_acks(history->text,
		     history_acks_size(history, history->nr_acks));
}

static void try_starting_state(struct session *session,
			       const struct history *history)
{
	struct rig *rig = &session->rig;
	struct phase_result result;

	rig_copy(rig->scratch, rig->base, FICKLE_VIEW_CURRENT);
	if (rig_mount(rig, rig->scratch))
		return;
	set_all_acks(history);
	rig_phase(rig, PHASE_VERIFY, &result);
	rig_unmount(rig);
	if (phase_succeeded(&result))
		report_warn(
			session->report,
			"verify also accepts the starting state with every acknowledgement, so it cannot notice lost work; make it check $FICKLE_ACKS");
}

static void remark(struct session *session, const struct recording *recording)
{
	const struct history *history = &recording->history;
	struct report *report = session->report;

	session->acks_are_timely |= history_works_after_ack(history);
	if (recording->dirtied_bytes > machine_dirty_threshold())
		report_note(
			report,
			"run dirtied so much memory that the kernel may have begun writeback by itself, which can hide a missing sync");
	if (recording->unsampled)
		report_note(
			report,
			"the %s run was long, so only a sample of its calls was disturbed",
			run_mode_names[recording->mode]);
	if (history->unseen & UNSEEN_MMAP)
		report_note(
			report,
			"run maps a file for writing: stores to it pass unseen, and are not written back early");
	if (history->unseen & UNSEEN_RING)
		report_note(
			report,
			"run uses io_uring or AIO: those requests pass unseen, are not disturbed, and are missing from diagnoses");
}

static void note_shared(const struct session *session,
			const struct recording *recording)
{
	const struct check_config *config = session->config;
	struct utsname system;

	if (recording->kernel && !uname(&system) &&
	    strcmp(recording->kernel, system.release) != 0)
		report_warn(
			session->report,
			"runs were recorded on Linux %s, so the order of writes is that kernel's; empty %s to record on this one",
			recording->kernel, config->recording);
	if (config->keeps_recording)
		report_note(
			session->report,
			"runs were taken from %s; empty it when the program changes",
			config->recording);
}

/* Whoever saves first decides which run all workers explore. */
static void share(struct session *session, struct recording *recording)
{
	const char *folder = session->config->recording;

	if (!folder || recording_save(recording, folder))
		return;
	recording_free(recording);
	*recording = (struct recording){ .rig = recording->rig,
					 .mode = recording->mode };
	if (!recording_load(recording, folder))
		die(STATUS_INCONCLUSIVE, "%s: a recording has vanished",
		    folder);
	note_shared(session, recording);
}

bool baseline_run(struct session *session, struct recording *recording)
{
	const struct check_config *config = session->config;
	struct rig *rig = &session->rig;
	struct phase_result verify;

	recording_of_run(recording, rig->limits[PHASE_RUN], config->seed);
	if (!phase_succeeded(&recording->run))
		rig_broken(PHASE_RUN, " with no fault injected",
			   &recording->run);
	set_all_acks(&recording->history);
	rig_phase(rig, PHASE_VERIFY, &verify);
	if (!phase_succeeded(&verify))
		rig_broken(PHASE_VERIFY, " after a run with no fault injected",
			   &verify);
	recording_rewind(recording);
	set_limits(session, recording->run.duration, verify.duration);
	if (recording->stamp_before == recording->stamp_after) {
		report_inconclusive(
			session->report,
			"run wrote nothing to its working directory, which is the filesystem under test");
		return false;
	}
	if (recording->history.nr_acks && config->job <= 1)
		try_starting_state(session, &recording->history);
	remark(session, recording);
	share(session, recording);
	/* fsync faults know the starting state's files by their inodes. */
	if (recording->base)
		rig_copy(rig->base, recording->base, FICKLE_VIEW_CURRENT);
	session->starting_stamp = recording->stamp_before;
	return true;
}

static char *find_flaw(const struct phase_result *run)
{
	char *ending, *flaw;

	if (phase_succeeded(run))
		return NULL;
	if (run->end == PHASE_TIMED_OUT)
		return xstrdup(
			"did not end in its share of the budget, so only its start was explored");
	ending = phase_ending(run);
	flaw = xasprintf("%s, though no request failed", ending);
	free(ending);
	return flaw;
}

void baseline_record(struct session *session, struct recording *recording,
		     uint64_t limit)
{
	const struct check_config *config = session->config;

	if (config->recording && recording_load(recording, config->recording)) {
		note_shared(session, recording);
	} else {
		recording_of_run(recording, limit, config->seed);
		recording_rewind(recording);
		recording->flaw = find_flaw(&recording->run);
		share(session, recording);
	}
	if (recording->flaw)
		report_warn(session->report, "the %s run %s",
			    run_mode_names[recording->mode], recording->flaw);
	remark(session, recording);
}

/* All lines in one write, or several in one that is the size of a buffer. */
static bool comes_in_blocks(const struct history *history)
{
	for (size_t i = 1; i < history->nr_acks; i++) {
		size_t position = history->acks[i].position;
		uint64_t length = history->entries[position].length;

		if (position != history->acks[i - 1].position)
			continue;
		if (length % STDIO_BLOCK == 0 || length > 4 * STDIO_BLOCK ||
		    (i == history->nr_acks - 1 &&
		     position == history->acks[0].position))
			return true;
	}
	return false;
}

void baseline_warn_of_acks(struct session *session,
			   const struct history *history)
{
	static const char advice[] =
		"print and flush each line at once (fflush, python -u, stdbuf -oL)";
	struct report *report = session->report;

	if (!history->nr_acks)
		report_warn(
			report,
			"nothing was acknowledged: run printed no whole line, so verify cannot know what must survive");
	else if (!session->acks_are_timely && history->nr_acks > 1)
		report_warn(
			report,
			"all acknowledgements came at exit, so a loss before then goes unnoticed; %s",
			advice);
	else if (!session->acks_are_timely)
		report_note(report, "the only acknowledgement came at exit");
	else if (comes_in_blocks(history))
		report_warn(
			report,
			"acknowledgements came late, in blocks from a buffer; %s",
			advice);
}
