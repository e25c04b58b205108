// SPDX-License-Identifier: GPL-2.0-only
/* Records a run while doing on purpose what the kernel's timers might do. */
#include "check/recording.h"

#include <stdlib.h>

#include "check/guest/machine.h"
#include "check/guest/tracer.h"
#include "check/guest/tree.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/prng.h"
#include "util/units.h"

/* All of the first so many; after that, fewer and fewer. */
#define FREE_LOOKS 2048
#define FREE_DISTURBANCES 128

struct recorder {
	struct recording *recording;
	struct prng prng;
	uint64_t writes, occasions;
};

static bool sample(struct recorder *recorder, uint64_t *count, uint64_t free)
{
	if (prng_below(&recorder->prng, ++*count) < free)
		return true;
	recorder->recording->unsampled++;
	return false;
}

static bool wants_write(void *context)
{
	struct recorder *recorder = context;

	return sample(recorder, &recorder->writes, FREE_LOOKS);
}

static void commit_metadata(void *context, const struct effect *effect)
{
	struct recorder *recorder = context;

	if (effect->changed_metadata &&
	    sample(recorder, &recorder->occasions, FREE_DISTURBANCES))
		recorder->recording->rig->spec.fs->commit();
}

static void write_data(void *context, const struct effect *effect)
{
	struct recorder *recorder = context;

	if (effect->written_fd >= 0 &&
	    sample(recorder, &recorder->occasions, FREE_DISTURBANCES))
		tracer_write_back(effect);
}

/* Returns false if the log overflowed. */
static bool record(struct recording *recording, enum phase_kind kind,
		   uint64_t limit, uint64_t seed)
{
	struct recorder recorder = { .recording = recording, .prng = { seed } };
	struct tracer tracer = { .history = &recording->history,
				 .disk = recording->disk,
				 .context = &recorder };
	struct phase phase = { .kind = kind,
			       .limit = limit,
			       .tracer = &tracer };
	struct rig *rig = recording->rig;

	if (recording->mode != RUN_UNDISTURBED) {
		tracer.wants_write = wants_write;
		tracer.react = recording->mode == RUN_METADATA_FIRST ?
				       commit_metadata :
				       write_data;
	}
	rig_run(rig, &phase, &recording->run);
	tracer_free(&tracer);
	if (recording->mode == RUN_METADATA_FIRST && rig->spec.fs->commit())
		warning("cannot commit %s's metadata: %m", rig->spec.fs->name);
	recording->log_bytes =
		fickle_stat(recording->disk, FICKLE_STAT_LOG_BYTES);
	return rig_end_run(rig, &recording->history) &&
	       !fickle_stat(recording->disk, FICKLE_STAT_STARVED);
}

void recording_of_run(struct recording *recording, uint64_t limit,
		      uint64_t seed)
{
	bool baseline = recording->mode == RUN_UNDISTURBED;
	struct rig *rig = recording->rig;
	uint64_t dirtied;

	recording->disk = rig_new_disk(rig);
	rig_begin_run(rig, recording->disk, 0);
	if (baseline)
		recording->stamp_before = tree_stamp();
	dirtied = machine_dirtied();
	if (!record(recording, PHASE_RUN, limit, seed))
		die(STATUS_USAGE,
		    "run wrote more than the log's limit of %s; shorten it, move work into setup, or raise --log-limit and --memory",
		    format_size(rig->log_limit).text);
	recording->dirtied_bytes = machine_dirtied() - dirtied;
	if (baseline)
		recording->stamp_after = tree_stamp();
}

bool recording_of_recovery(struct recording *recording, uint64_t seed)
{
	struct rig *rig = recording->rig;

	recording->disk = rig_new_disk(rig);
	rig_copy(recording->disk, rig->scratch, FICKLE_VIEW_CURRENT);
	rig_start_log(rig, recording->disk, 0);
	return !rig_mount(rig, recording->disk) &&
	       record(recording, PHASE_VERIFY, rig->limits[PHASE_VERIFY], seed);
}

void recording_rewind(struct recording *recording)
{
	rig_unmount(recording->rig);
	if (recording->base)
		rig_copy(recording->disk, recording->base, FICKLE_VIEW_CURRENT);
	else
		rig_copy(recording->disk, recording->disk,
			 FICKLE_VIEW_LOG_BASE);
	recording->settled = 0;
}

/* Takes over @ranges. */
static void apply(const struct recording *recording, struct fickle_dev *disk,
		  struct fickle_log_range *ranges, size_t count)
{
	if (count && !recording->data)
		rig_must(fickle_apply_log(disk, recording->disk, ranges, count),
			 "build a crash state");
	for (size_t i = 0; i < count && recording->data; i++) {
		const char *data = recording->data[ranges[i].index];
		struct fickle_log_range all = fickle_entry_range(
			&recording->history.entries[ranges[i].index],
			recording->rig->spec.unit);

		if (data)
			data += ranges[i].offset - all.offset;
		rig_must(fickle_write_store(disk, ranges[i].offset, data,
					    ranges[i].length),
			 "build a crash state");
	}
	free(ranges);
}

void recording_build(struct recording *recording, const struct crash_plan *plan,
		     const struct crash_state *state)
{
	size_t settled = plan->cuts[state->cut].settled, count = 0;
	struct fickle_dev *scratch = recording->rig->scratch;
	struct fickle_log_range *ranges = NULL;

	if (settled < recording->settled)
		recording_rewind(recording);
	for (size_t i = recording->settled; i < settled; i++)
		*ARRAY_PUSH(&ranges, &count) =
			write_range(plan, i, 0, plan->writes[i].units);
	apply(recording, recording->disk, ranges, count);
	recording->settled = settled;

	rig_copy(scratch, recording->disk, FICKLE_VIEW_CURRENT);
	ranges = state_ranges(plan, state, &count);
	apply(recording, scratch, ranges, count);
}

void recording_release(struct recording *recording)
{
	struct rig *rig = recording->rig;

	if (!recording->disk)
		return;
	rig_unmount(rig);
	rig_copy(rig->scratch, rig->base, FICKLE_VIEW_CURRENT);
	/* A destroyed disk is freed later, and the next run needs the room. */
	fickle_stop_log(recording->disk);
	fickle_clear_log(recording->disk);
	rig_copy(recording->disk, rig->base, FICKLE_VIEW_CURRENT);
	fickle_close(recording->disk);
	fickle_close(recording->base);
	archive_close(&recording->archive);
	free(recording->data);
	recording->disk = NULL;
	recording->base = NULL;
	recording->data = NULL;
	recording->kernel = NULL;
}

void recording_free(struct recording *recording)
{
	recording_release(recording);
	history_free(&recording->history);
	free(recording->flaw);
}
