/* SPDX-License-Identifier: GPL-2.0-only */
/* A device's settings as command-line options, and back. */
#ifndef DEVICE_SETTINGS_H
#define DEVICE_SETTINGS_H

#include <fickle.h>

#include "util/options.h"

/* To include in a command's table: each setting, and --preset. */
extern const struct opt preset_option[], setting_options[];

/*
 * What those options asked for: the preset, and over it the single settings.
 * Returns 0, or the exit status after a message about the device @name.
 */
int settings_take(struct fickle_settings *settings, const char *name,
		  unsigned int type, bool creating);

bool setting_is_given(const struct opt *opt,
		      const struct fickle_settings *settings);

void presets_help(FILE *out);

#endif
