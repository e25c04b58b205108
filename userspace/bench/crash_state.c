// SPDX-License-Identifier: GPL-2.0-only
/* What fickle check adds to the mount, the verify and the unmount of a state. */
#include "bench/fixture.h"
#include "check/bench.h"

struct side {
	void (*judge)(struct state_bench *bench);
	struct state_bench *bench;
};

static void judge(void *context, struct tally *tally)
{
	const struct side *side = context;

	side->judge(side->bench);
	tally->operations++;
}

static double milliseconds_for_a_state(void *side)
{
	return microseconds_each(measure(judge, side)) / 1e3;
}

static void run(void)
{
	static const struct comparison row = {
		"one crash state, start to verdict", "mount, verify, unmount",
		"ms", .at_most = 1.25
	};
	struct state_bench *bench = state_bench_open();

	compare(&row, milliseconds_for_a_state,
		&(struct side){ state_bench_checked, bench },
		&(struct side){ state_bench_bare, bench });
	state_bench_close(bench);
}

const struct benchmark crash_state_bench = {
	.name = "crash-state",
	.summary = "judging a crash state against a bare mount",
	.method =
		"The state is a small ext4 with a journal to replay, and verify is a shell that runs grep. Both sides build the state first. fickle adds the namespaces, the time limit and the captured output, but not its comparison of files.",
	.needs = NEEDS_MODULE,
	.run = run,
};
