// SPDX-License-Identifier: MIT
/* Named tables of settings. */
#include <errno.h>
#include <strings.h>

#include "private.h"

#define GIVEN(name) (1ULL << FICKLE_SET_##name)

#define FILE_PRESET(name_, page, report, flushes, summary_)                   \
	{                                                                     \
		.name = name_, .summary = summary_, .type = FICKLE_FILE,      \
		.settings.given = GIVEN(FAILED_PAGE) | GIVEN(ERROR_REPORT) |  \
				  GIVEN(SYNC_FLUSHES),                        \
		.settings.value[FICKLE_SET_FAILED_PAGE] = FICKLE_PAGE_##page, \
		.settings.value[FICKLE_SET_ERROR_REPORT] =                    \
			FICKLE_REPORT_##report,                               \
		.settings.value[FICKLE_SET_SYNC_FLUSHES] = flushes,           \
	}

static const struct fickle_preset presets[] = {
	FILE_PRESET("ext4", KEPT, EACH, 1,
		    "a failed page is clean and keeps the new data"),
	FILE_PRESET("xfs", KEPT, EACH, 1, "the same as ext4"),
	FILE_PRESET("btrfs", KEPT, EACH, 1, "on Linux 6.12: the same as ext4"),
	FILE_PRESET("btrfs-6.1", REVERTED, EACH, 1,
		    "a failed page goes back to the old data"),
	FILE_PRESET("ext4-journal", KEPT, NEXT, 1,
		    "data=journal: the next fsync gets the error"),
	FILE_PRESET("linux-4.12", KEPT, FIRST, 1,
		    "only the first caller gets the error"),
	FILE_PRESET("macos", REVERTED, FIRST, 0,
		    "fsync does not flush the drive; a full sync does"),
	FILE_PRESET("freebsd", DIRTY, FIRST, 1,
		    "a failed page stays dirty for the next fsync"),
};

const struct fickle_preset *fickle_preset_at(unsigned int index)
{
	if (index >= sizeof(presets) / sizeof(presets[0]))
		return NULL;
	return &presets[index];
}

int fickle_settings_preset(struct fickle_settings *settings, const char *name)
{
	const struct fickle_preset *preset;
	unsigned int i = 0, key;

	do {
		preset = fickle_preset_at(i++);
		if (!preset)
			return libfickle_fail(
				ENOENT, "there is no preset called %s", name);
	} while (strcasecmp(preset->name, name) != 0);

	for (key = 0; key < FICKLE_NR_SETTINGS; key++)
		if (preset->settings.given & (1ULL << key))
			fickle_settings_put(settings, key,
					    preset->settings.value[key]);
	return 0;
}
