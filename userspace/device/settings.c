// SPDX-License-Identifier: GPL-2.0-only
/* The one table of settings, for the parser, the help and the display. */
#include <signal.h>

#include "device/device.h"
#include "device/field.h"
#include "device/names.h"
#include "util/options.h"

struct setting {
	struct field field;
	enum fickle_setting key;
	unsigned int types; /* ON_* */
	bool fixed; /* once the device exists */
};

static const char *const failed_pages[] = { "kept", "reverted", "dirty", NULL };
static const char *const error_reports[] = { "each", "first", "next", NULL };
static const char *const poll_modes[] = { "state", "always", "none",
					  "early", "late",   NULL };
static const char *const wake_modes[] = { "every", "edge", "never", NULL };

static struct fickle_settings draft;
static const char *preset_name;

static const char *store(const struct opt *opt, const char *text)
{
	const struct setting *setting = opt->context;

	draft.given |= 1ULL << setting->key;
	return field_parse(opt, text, &draft);
}

#define SETTING(name, kind, on, ...)                                           \
	.parse = store, .context = &(const struct setting)                     \
	{                                                                      \
		.field = { FIELD_OF(fickle_settings, value[FICKLE_SET_##name], \
				    kind),                                     \
			   .bits = ready_bits },                               \
		.key = FICKLE_SET_##name, .types = (on), __VA_ARGS__           \
	}
#define READY(name) \
	SETTING(name, MASK, ON_STREAM), .choices = ready_names, .once = true
#define QUEUED(name) SETTING(name, SIZE, ON_STREAM), .max = FICKLE_MAX_QUEUE

const struct opt preset_option[] = {
	{ "preset", "NAME", "behave like a real system; see below",
	  .string = &preset_name },
	{},
};

const struct opt setting_options[] = {
	{ "trace-events", "N", "events that the trace keeps (default 0: off)",
	  SETTING(TRACE_EVENTS, COUNT, ON_ANY),
	  .max = FICKLE_MAX_TRACE_EVENTS },
	{ "size", "SIZE",
	  "file, disk: a multiple of 4KiB; fixed (default 1GiB)",
	  SETTING(SIZE, SIZE, ON_STORE, .fixed = true),
	  .min = FICKLE_BLOCK_SIZE, .max = FICKLE_MAX_SIZE },
	{ "unit", "SIZE",
	  "file, disk: what a power cut cannot tear, 512 to 4KiB; fixed (default 4KiB)",
	  SETTING(UNIT, SIZE, ON_STORE, .fixed = true),
	  .min = FICKLE_SECTOR_SIZE, .max = FICKLE_BLOCK_SIZE },
	{ "ignore-flush", "on|off",
	  "file, disk: only pretend to flush, which is outside the fault model (default off)",
	  SETTING(IGNORE_FLUSH, SWITCH, ON_STORE) },
	{ "nowait", "on|off",
	  "stream, file: later opens have FMODE_NOWAIT (default on)",
	  SETTING(NOWAIT, SWITCH, ON_STREAM | ON_FILE) },

	{ "failed-page", "HOW",
	  "file: a page after its writeback failed (default kept)",
	  SETTING(FAILED_PAGE, CHOICE, ON_FILE), .choices = failed_pages },
	{ "error-report", "WHO",
	  "file: which syncs hear of that failure (default each)",
	  SETTING(ERROR_REPORT, CHOICE, ON_FILE), .choices = error_reports },
	{ "sync-flushes", "on|off",
	  "file: fsync flushes the volatile cache (default on)",
	  SETTING(SYNC_FLUSHES, SWITCH, ON_FILE) },
	{ "direct-align", "SIZE",
	  "file: the alignment that O_DIRECT needs (default 512)",
	  SETTING(DIRECT_ALIGN, SIZE, ON_FILE), .min = 1,
	  .max = FICKLE_BLOCK_SIZE },

	{ "capacity", "SIZE",
	  "stream: bytes that writes may queue (default 64KiB)",
	  QUEUED(CAPACITY) },
	{ "loopback", "on|off",
	  "stream: what is written can be read (default off)",
	  SETTING(LOOPBACK, SWITCH, ON_STREAM) },
	{ "read-watermark", "SIZE",
	  "stream: input that it takes to report IN (default 1)",
	  QUEUED(READ_WATERMARK) },
	{ "write-watermark", "SIZE",
	  "stream: room that it takes to report OUT (default 1)",
	  QUEUED(WRITE_WATERMARK) },
	{ "max-read", "SIZE",
	  "stream: the most that a read returns (default 0: no limit)",
	  QUEUED(MAX_READ) },
	{ "atomic-write", "SIZE",
	  "stream: a write this small is never split (default 0)",
	  QUEUED(ATOMIC_WRITE) },
	{ "poll", "HOW", "stream: what decides the mask (default state)",
	  SETTING(POLL, CHOICE, ON_STREAM), .choices = poll_modes },
	{ "read-wake", "WHEN", "stream: wake-ups for input (default every)",
	  SETTING(READ_WAKE, CHOICE, ON_STREAM), .choices = wake_modes },
	{ "write-wake", "WHEN", "stream: wake-ups for room (default every)",
	  SETTING(WRITE_WAKE, CHOICE, ON_STREAM), .choices = wake_modes },
	{ "keyed-wake", "on|off",
	  "stream: a wake-up says what it is about (default on)",
	  SETTING(KEYED_WAKE, SWITCH, ON_STREAM) },
	{ "wait-queues", "N",
	  "stream: queues that later pollers join, 1 or 2 (default 1)",
	  SETTING(WAIT_QUEUES, COUNT, ON_STREAM), .min = 1, .max = 2 },
	{ "duplicate-wakes", "N",
	  "stream: extra copies of each wake-up (default 0)",
	  SETTING(DUPLICATE_WAKES, COUNT, ON_STREAM),
	  .max = FICKLE_MAX_DUPLICATE_WAKES },
	{ "end-mask", "LIST",
	  "stream: the mask once the input has ended (default in,rdhup)",
	  READY(END_MASK) },
	{ "end-errno", "ERRNO",
	  "stream: what a read gets then (default none: a count of 0)",
	  SETTING(END_ERRNO, ERRNO, ON_STREAM) },
	{ "closed-mask", "LIST",
	  "stream: the mask once the output is closed (default out)",
	  READY(CLOSED_MASK) },
	{ "closed-errno", "ERRNO",
	  "stream: what a write gets then, or none (default EPIPE)",
	  SETTING(CLOSED_ERRNO, ERRNO, ON_STREAM) },
	{ "hangup-mask", "LIST",
	  "stream: further bits once both have happened (default hup)",
	  READY(HANGUP_MASK) },
	{ "sigpipe", "on|off",
	  "stream: that EPIPE comes with SIGPIPE (default on)",
	  SETTING(SIGPIPE, SWITCH, ON_STREAM) },

	{ "gap", "TIME",
	  "socket: how long input stays late, or output full, once the program has noticed (default 0)",
	  SETTING(GAP, DURATION, ON_SOCKET), .max = FICKLE_MAX_TIME_NS },
	{ "signal", "N",
	  "socket: the signal that interrupts a blocking call (default 17: SIGCHLD)",
	  SETTING(SIGNAL, COUNT, ON_SOCKET), .min = 1, .max = NSIG - 1 },
	{ "hold-hits", "on|off",
	  "socket: hold a call before it gets its fault (default off)",
	  SETTING(HOLD_HITS, SWITCH, ON_SOCKET) },
	{},
};

bool setting_is_given(const struct opt *opt,
		      const struct fickle_settings *settings)
{
	const struct setting *setting = opt->context;

	return settings->given & 1ULL << setting->key;
}

static int take_preset(struct fickle_settings *settings, const char *name,
		       unsigned int type)
{
	const struct fickle_preset *preset;
	g_auto(GStrv) names = NULL;
	g_autofree char *phrase = NULL;

	for (unsigned int i = 0; (preset = fickle_preset_at(i)); i++) {
		if (preset->type != type)
			continue;
		if (!strcasecmp(preset->name, preset_name))
			break;
		strv_add(&names, preset->name);
	}
	if (preset) {
		*settings = preset->settings;
	} else if (names) {
		phrase = choices_phrase((const char *const *)names);
		message("%s: a %s has no preset '%s'; use %s", name,
			type_name(type), preset_name, phrase);
	} else {
		message("%s: a %s has no presets; leave out --preset", name,
			type_name(type));
	}
	return preset ? STATUS_OK : STATUS_USAGE;
}

int settings_take(struct fickle_settings *settings, const char *name,
		  unsigned int type, bool creating)
{
	*settings = (struct fickle_settings){};
	if (preset_name && take_preset(settings, name, type))
		return STATUS_USAGE;
	for (const struct opt *opt = setting_options; opt->name; opt++) {
		const struct setting *setting = opt->context;

		if (!setting_is_given(opt, &draft))
			continue;
		if (!(setting->types & 1U << type))
			return fail(
				STATUS_USAGE,
				"%s: a %s has no setting --%s; see 'fickle create --help'",
				name, type_name(type), opt->name);
		if (setting->fixed && !creating)
			return fail(STATUS_USAGE,
				    "%s: --%s is fixed; create another device",
				    name, opt->name);
		fickle_settings_put(settings, setting->key,
				    field_get(opt, &draft));
	}
	return STATUS_OK;
}

void presets_help(FILE *out)
{
	const struct fickle_preset *preset;

	fputs("\nPresets:\n", out);
	for (unsigned int i = 0; (preset = fickle_preset_at(i)); i++) {
		g_autofree char *meaning = g_strdup_printf(
			"%s: %s", type_name(preset->type), preset->summary);

		help_print_row(out, preset->name, meaning);
	}
}
