// SPDX-License-Identifier: GPL-2.0-only
/* fickle drain: takes what was written to a stream. */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/commands.h"
#include "device/device.h"
#include "util/alloc.h"

static uint64_t most = FICKLE_MAX_QUEUE;
static bool lose_wake;

static int drain(struct device *device, char **operands)
{
	size_t room = MIN(most, device->info.stats[FICKLE_STAT_OUTPUT_BYTES]);
	char *data = xmalloc(room);
	struct fickle_drain request = {
		.flags = lose_wake ? FICKLE_STEP_LOSE_WAKE : 0,
		.buf = (uintptr_t)data,
		.length = room,
	};
	int got = fickle_control(device->handle, FICKLE_CMD_DRAIN, &request,
				 sizeof(request));

	if (got > 0)
		fwrite(data, 1, got, stdout);
	free(data);
	return device_result(device->info.name, got);
}

static int run(int argc, char **argv)
{
	return device_run(argv, ON_STREAM, drain);
}

static const struct opt options[] = {
	{ "bytes", "SIZE", "take at most this much (default: all there is)",
	  .size = &most },
	{ "lose-wake", NULL, "wake no writer, which no real stream does",
	  .flag = &lose_wake },
	{},
};

const struct command drain_command = {
	.name = "drain",
	.summary = "take a stream's output",
	.operands = "NAME",
	.description =
		"Move what was written to a stream to standard output, which makes room for more. It does not wait.",
	.example = "fickle wait tty output-bytes && fickle drain tty",
	.options = options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
