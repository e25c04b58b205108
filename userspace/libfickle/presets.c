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

/* Each gives all that any of them changes, so one can replace another. */
#define STREAM_SETTINGS                                                 \
	(GIVEN(CAPACITY) | GIVEN(WRITE_WATERMARK) | GIVEN(MAX_READ) |   \
	 GIVEN(ATOMIC_WRITE) | GIVEN(WRITE_WAKE) | GIVEN(WAIT_QUEUES) | \
	 GIVEN(END_MASK) | GIVEN(END_ERRNO) | GIVEN(CLOSED_MASK) |      \
	 GIVEN(CLOSED_ERRNO) | GIVEN(HANGUP_MASK))

static const struct fickle_preset presets[] = {
	{
		.name = "pipe",
		.summary = "two pipes: HUP at the end, ERR without a reader",
		.type = FICKLE_STREAM,
		.settings.given = STREAM_SETTINGS,
		.settings.value = {
			[FICKLE_SET_CAPACITY] = 65536,
			[FICKLE_SET_WRITE_WATERMARK] = 4096,
			[FICKLE_SET_ATOMIC_WRITE] = 4096,
			[FICKLE_SET_WRITE_WAKE] = FICKLE_WAKE_EDGE,
			[FICKLE_SET_WAIT_QUEUES] = 2,
			[FICKLE_SET_END_MASK] = FICKLE_READY_HUP,
			[FICKLE_SET_CLOSED_MASK] = FICKLE_READY_ERR,
			[FICKLE_SET_CLOSED_ERRNO] = EPIPE,
		},
	},
	{
		.name = "socket",
		.summary = "a stream socket: RDHUP at the end, HUP once both ways are shut",
		.type = FICKLE_STREAM,
		.settings.given = STREAM_SETTINGS,
		.settings.value = {
			[FICKLE_SET_CAPACITY] = 65536,
			[FICKLE_SET_WRITE_WATERMARK] = 1,
			[FICKLE_SET_WAIT_QUEUES] = 1,
			[FICKLE_SET_END_MASK] = FICKLE_READY_IN | FICKLE_READY_RDHUP,
			[FICKLE_SET_CLOSED_MASK] = FICKLE_READY_OUT,
			[FICKLE_SET_CLOSED_ERRNO] = EPIPE,
			[FICKLE_SET_HANGUP_MASK] = FICKLE_READY_HUP,
		},
	},
	{
		.name = "pty",
		.summary = "a raw terminal's master: short reads, HUP and EIO at the end",
		.type = FICKLE_STREAM,
		.settings.given = STREAM_SETTINGS,
		.settings.value = {
			[FICKLE_SET_CAPACITY] = 16384,
			[FICKLE_SET_WRITE_WATERMARK] = 1,
			[FICKLE_SET_MAX_READ] = 4095,
			[FICKLE_SET_WAIT_QUEUES] = 2,
			[FICKLE_SET_END_MASK] = FICKLE_READY_HUP,
			[FICKLE_SET_END_ERRNO] = EIO,
		},
	},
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
