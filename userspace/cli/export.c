// SPDX-License-Identifier: GPL-2.0-only
/* fickle export: saves a device's content as an image. */
#include "cli/commands.h"
#include "device/image.h"

static unsigned int view = FICKLE_VIEW_DURABLE;

static int save(struct device *device, char **operands)
{
	return image_save(device, view, operands[0]);
}

static int run(int argc, char **argv)
{
	return device_run(argv, ON_STORE, save);
}

static const struct opt options[] = {
	{ "view", "VIEW", "what to save (default durable)", .choice = &view,
	  .choices = view_names },
	{},
};

const struct command export_command = {
	.name = "export",
	.summary = "save a file or a disk as an image",
	.operands = "NAME FILE",
	.description =
		"Save a device's content to a new sparse file, whatever its rules and its power. 'fickle create --image' reads it back.",
	.example = "fickle export disk0 crashed.img",
	.options = options,
	.min_operands = 2,
	.max_operands = 2,
	.run = run,
};
