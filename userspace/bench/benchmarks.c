// SPDX-License-Identifier: GPL-2.0-only
/* The table of benchmarks: the costs of Linux I/O, then fickle against peers. */
#include "bench/bench.h"

const struct benchmark *const benchmarks[] = {
	&syscall_bench,
	&read_size_bench,
	&writev_bench,
	&poll_bench,
	&drain_bench,
	&depth_disk_bench,
	&depth_cache_bench,
	&echo_bench,
	&cold_bench,
	&sync_bench,
	&copy_bench,
	/* Comparisons. */
	&memory_bench,
	&disk_bench,
	&flush_bench,
	&log_bench,
	&rules_bench,
	&stream_bench,
	&uring_cmd_bench,
	&crash_state_bench,
	&state_build_bench,
	&vm_start_bench,
	&recording_bench,
	&frames_bench,
	&exploration_bench,
	&model_bench,
	&one_line_bench,
	&untouched_bench,
	&scale_bench,
	&workloads_bench,
	&audit_bench,
	NULL,
};
