// SPDX-License-Identifier: GPL-2.0-only
/* The table of benchmarks: the costs of Linux I/O, then devices against peers. */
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
	NULL,
};

const struct opt benchmark_options[] = { {} };
