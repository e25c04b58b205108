// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing here syncs, or opens a file for longer than a look: the error that is
 * reported only once must be left for the workload, or for verify.
 */
#include "check/fault_run.h"

#include <stdlib.h>
#include <string.h>

#include "check/guest/machine.h"
#include "check/guest/tracer.h"

#define MAX_EVICTIONS 8

struct injector {
	const struct fault *fault;
	struct fickle_dev *disk;
	const struct history *history;
	int64_t hits_before;
	struct fickle_rule rule;
	uint64_t births, namesakes;
	unsigned int evictions;
	bool armed, widened, healed;
};

static uint64_t hits(const struct injector *injector)
{
	return fickle_stat(injector->disk, FICKLE_STAT_HITS) -
	       injector->hits_before;
}

static struct fickle_rule rule_for(const struct fault *fault)
{
	struct fickle_rule rule = {
		.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
		.from_line = fault->from_line,
		.until_line = fault->until_line,
		.nth = fault->nth,
		.count = fault->lasting == LASTS_ONCE ? 1 : fault->limit,
		.action = FICKLE_ACTION_ERRNO,
		.error = fault->error,
	};

	if (fault->kind == FAULT_FLUSH) {
		rule.ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH);
	} else if (fault->kind == FAULT_METADATA) {
		rule.io_set = FICKLE_IO_META;
	} else {
		rule.io_set = fault->direct ? FICKLE_IO_DIRECT : 0;
		rule.io_clear = FICKLE_IO_META | FICKLE_IO_BLOCKDEV |
				FICKLE_IO_ZEROES;
	}
	return rule;
}

static int arm(struct injector *injector, uint64_t inode, uint64_t generation)
{
	injector->armed = true;
	if (inode) {
		injector->rule.ino = inode;
		injector->rule.generation = generation;
		injector->rule.offset = injector->fault->offset;
		injector->rule.length = 1;
	}
	return fickle_inject(injector->disk, &injector->rule);
}

/* A temporary file has a new name in each run, but the same turn. */
static bool is_the_file(struct injector *injector, const char *path)
{
	const struct fault_file *file = &injector->fault->file;
	char *pattern, *wanted;
	bool alike;

	injector->births++;
	if (!strcmp(path, file->path))
		return ++injector->namesakes == file->namesake;
	if (injector->births != file->birth)
		return false;
	pattern = name_pattern(path);
	wanted = name_pattern(file->path);
	alike = strlen(path) == strlen(file->path) || !strcmp(pattern, wanted);
	free(pattern);
	free(wanted);
	return alike;
}

/* The fault began at one place in one file, and now spreads. */
static void widen(struct injector *injector)
{
	struct fickle_rule rule = injector->rule;

	injector->widened = true;
	rule.nth = 0;
	rule.offset = 0;
	rule.length = 0;
	if (!injector->fault->confined) {
		rule.ino = 0;
		rule.generation = 0;
	}
	fickle_inject(injector->disk, &rule);
}

static void react(void *context, const struct effect *effect)
{
	struct injector *injector = context;
	const struct fault *fault = injector->fault;
	const struct call *call = effect->call;
	bool failed = call && call->error;

	if (!injector->armed && call && call->kind == CALL_CREATE &&
	    (call->flags & CALL_REGULAR) &&
	    is_the_file(injector, call_path(injector->history, call)))
		arm(injector, call->file.ino, call->file.generation);
	if (!hits(injector))
		return;
	if (fault->lasting == LASTS_UNTIL_SYNC && failed && !injector->healed) {
		fickle_remove(injector->disk, 0);
		injector->healed = true;
	}
	if (fault->lasting != LASTS_ONCE && injector->rule.ino &&
	    !fault->limit && !injector->widened && !injector->healed)
		widen(injector);
	/* A sync that fails within a ring is not seen, so the next call must do. */
	if (fault->cache == CACHE_EVICTED_RUNNING &&
	    (failed || !injector->evictions) &&
	    injector->evictions < MAX_EVICTIONS) {
		injector->evictions++;
		machine_evict();
	}
}

static bool wants_write(void *context)
{
	return true;
}

void fault_run_set_acks(const struct fault_run *run)
{
	rig_set_acks(run->history.text,
		     history_acks_size(&run->history, run->history.nr_acks));
}

void fault_run(struct rig *rig, const struct fault *fault,
	       struct fickle_dev *cut, struct fault_run *run)
{
	struct fickle_dev *disk = rig->scratch;
	struct injector injector = {
		.fault = fault,
		.disk = disk,
		.history = &run->history,
		.hits_before = fickle_stat(disk, FICKLE_STAT_HITS),
		.rule = rule_for(fault),
	};
	struct tracer tracer = { .history = &run->history,
				 .disk = disk,
				 .wants_write = fault->watch_writes ?
							wants_write :
							NULL,
				 .react = react,
				 .context = &injector };
	struct phase phase = { .kind = PHASE_RUN,
			       .limit = rig->limits[PHASE_RUN],
			       .tracer = &tracer };
	int64_t starved = fickle_stat(disk, FICKLE_STAT_STARVED);
	int64_t lines = fickle_stat(disk, FICKLE_STAT_MARK_LINES);

	/* The disk has counted the lines of earlier runs too. */
	injector.rule.from_line += lines;
	injector.rule.until_line += fault->until_line ? lines : 0;
	*run = (struct fault_run){};
	rig_begin_run(rig, disk, FICKLE_LOG_NO_DATA);
	if (!fault->file.birth)
		rig_must(arm(&injector, fault->file.inode,
			     fault->file.generation),
			 "add the fault's rule");
	rig_run(rig, &phase, &run->run);
	tracer_free(&tracer);
	if (cut)
		rig_copy(cut, disk, FICKLE_VIEW_DURABLE);
	rig_must(fickle_remove(disk, 0), "remove the fault's rule");
	run->hits = hits(&injector);
	run->spoiled = !rig_end_run(rig, &run->history) ||
		       fickle_stat(disk, FICKLE_STAT_STARVED) != starved;
	run->shut_down = !rig_is_writable();
	if (fault->cache != CACHE_KEPT && run->hits && !run->shut_down)
		machine_evict();
	fault_run_set_acks(run);
}
