// SPDX-License-Identifier: GPL-2.0-only
/* fickle writeback and fickle evict: what the kernel does to pages unasked. */
#include "cli/commands.h"
#include "device/device.h"

static uint64_t offset, length;
static bool inode;

static int print_pages(const struct device *device, int pages)
{
	if (pages >= 0)
		printf("%d\n", pages);
	return device_result(device->info.name, pages);
}

static int write_back(struct device *device, char **operands)
{
	return print_pages(device,
			   fickle_writeback(device->handle, offset, length));
}

static int evict(struct device *device, char **operands)
{
	return print_pages(device,
			   fickle_evict(device->handle, offset, length,
					inode ? FICKLE_EVICT_INODE : 0));
}

static int run_writeback(int argc, char **argv)
{
	return device_run(argv, ON_FILE, write_back);
}

static int run_evict(int argc, char **argv)
{
	return device_run(argv, ON_FILE, evict);
}

static const struct opt range_options[] = {
	{ "offset", "SIZE", "only pages from here on", .size = &offset },
	{ "length", "SIZE", "...and for this far (default: no end)",
	  .size = &length, .min = 1 },
	{},
};

static const struct opt evict_options[] = {
	{ .include = range_options },
	{ "inode", NULL,
	  "if the file is then closed and has no pages, forget an unreported error too",
	  .flag = &inode },
	{},
};

const struct command writeback_command = {
	.name = "writeback",
	.summary = "write a file's dirty pages back, without a flush",
	.operands = "NAME",
	.description =
		"Start the writeback of a file device's dirty pages, as the kernel's flusher would, and print how many. A failure is left for the next fsync to report.",
	.example = "fickle writeback file0 --offset 4k --length 4k",
	.options = range_options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run_writeback,
};

const struct command evict_command = {
	.name = "evict",
	.summary = "drop a file's clean pages",
	.operands = "NAME",
	.description =
		"Drop a file device's clean pages, as memory pressure would, and print how many.",
	.example = "fickle evict file0",
	.options = evict_options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run_evict,
};
