// SPDX-License-Identifier: GPL-2.0-only
/* Stores a run's starting disk, its log and its calls. */
#include "check/formats/recording_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "check/formats/image.h"
#include "sandbox/isolate.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"

struct summary {
	uint64_t fingerprint, last_pid, unseen, unsampled, stamp;
	const char *output, *kernel, *flaw;
};

static const struct archive_field fields[] = {
	{ "fingerprint", CHUNK_NUMBER, offsetof(struct summary, fingerprint) },
	{ "last-pid", CHUNK_NUMBER, offsetof(struct summary, last_pid) },
	{ "unseen", CHUNK_NUMBER, offsetof(struct summary, unseen) },
	{ "unsampled", CHUNK_NUMBER, offsetof(struct summary, unsampled) },
	{ "stamp", CHUNK_NUMBER, offsetof(struct summary, stamp) },
	{ "output", CHUNK_TEXT, offsetof(struct summary, output) },
	{ "kernel", CHUNK_TEXT, offsetof(struct summary, kernel) },
	{ "flaw", CHUNK_TEXT, offsetof(struct summary, flaw) },
	{},
};

static uint64_t mix_text(uint64_t hash, const char *text)
{
	text = text ?: "";
	return XXH64(text, strlen(text) + 1, hash);
}

/* Of all that we can see which decides what a run writes. */
static uint64_t fingerprint(const struct rig *rig)
{
	const struct scenario *scenario = rig->scenario;
	uint64_t hash = rig->spec.size + rig->spec.unit;
	size_t size;
	char *text;

	hash = mix_text(hash, rig->spec.mkfs_options);
	hash = mix_text(hash, rig->spec.mount_options);
	hash = mix_text(hash, scenario->user);
	for (int kind = PHASE_SETUP; kind <= PHASE_RUN; kind++) {
		hash = mix_text(hash, scenario->commands[kind]);
		if (scenario->files[kind] &&
		    !read_file(scenario->files[kind], GIB, &text, &size)) {
			hash = XXH64(text, size, hash);
			free(text);
		}
	}
	return hash;
}

static char *path_in(const char *folder, const struct recording *recording)
{
	return xasprintf("%s/%s-%s.recording", folder,
			 recording->rig->spec.fs->name,
			 run_mode_names[recording->mode]);
}

static void put_data(struct archive_writer *writer,
		     const struct recording *recording,
		     const struct fickle_log_entry *entry)
{
	struct fickle_log_range range =
		fickle_entry_range(entry, recording->rig->spec.unit);
	char *data;

	if (!range.length ||
	    ((entry->io & FICKLE_IO_ZEROES) && range.length == entry->stored))
		return;
	data = xmalloc(range.length);
	rig_must(fickle_read_log(recording->disk, &range, data),
		 "read the log");
	archive_put(writer, CHUNK_DATA, entry->index, data, range.length);
	free(data);
}

bool recording_save(const struct recording *recording, const char *folder)
{
	const struct history *history = &recording->history;
	char *output =
		xstrndup(recording->run.output, recording->run.output_size);
	struct utsname system;
	const struct summary summary = {
		.fingerprint = fingerprint(recording->rig),
		.last_pid = isolate_last_pid(),
		.unseen = history->unseen,
		.unsampled = recording->unsampled,
		.stamp = recording->stamp_before,
		.output = output,
		.kernel = uname(&system) ? NULL : system.release,
		.flaw = recording->flaw,
	};
	char *path = path_in(folder, recording);
	struct archive_writer writer;
	int error = EEXIST;

	if (access(path, F_OK)) {
		archive_create(&writer, path, ARCHIVE_RECORDING);
		archive_put_fields(&writer, fields, &summary);
		archive_put(&writer, CHUNK_ENTRIES, sizeof(*history->entries),
			    history->entries,
			    history->nr_entries * sizeof(*history->entries));
		archive_put(&writer, CHUNK_NAMES, 0, history->names,
			    history->names_size);
		archive_put(&writer, CHUNK_CALLS, sizeof(*history->calls),
			    history->calls,
			    history->nr_calls * sizeof(*history->calls));
		for (size_t i = 0; i < history->nr_entries; i++)
			put_data(&writer, recording, &history->entries[i]);
		image_put(&writer, recording->disk, FICKLE_VIEW_LOG_BASE);
		error = archive_finish(&writer, false);
	}
	if (error && error != EEXIST)
		die(STATUS_USAGE,
		    "%s: %s; choose another folder with --recording", path,
		    strerror(error));
	free(path);
	free(output);
	return !error;
}

/* Items may have grown or shrunk since they were stored. */
static void *take_items(const struct chunk *chunk, size_t size, size_t *count)
{
	size_t stored = chunk->argument ?: 1;
	char *items;

	*count = chunk->size / stored;
	items = xcalloc(*count + 1, size);
	for (size_t i = 0; i < *count; i++)
		memcpy(items + i * size, chunk->data + i * stored,
		       stored < size ? stored : size);
	return items;
}

static bool take_calls(struct history *history, const struct chunk *chunk,
		       const struct chunk *names)
{
	size_t count;
	struct call *calls = take_items(chunk, sizeof(*calls), &count);
	bool sound = !count || (names->size && !names->data[names->size - 1]);

	for (size_t i = 0; i < count && sound; i++) {
		sound = calls[i].path < names->size &&
			calls[i].old_path < names->size;
		if (sound)
			history_add_call(history, &calls[i],
					 names->data + calls[i].path,
					 names->data + calls[i].old_path);
	}
	free(calls);
	return sound;
}

static bool take_data(struct recording *recording, const struct chunk *chunk)
{
	struct history *history = &recording->history;
	const struct fickle_log_entry *entry;

	if (chunk->argument >= history->nr_entries)
		return false;
	entry = &history->entries[chunk->argument];
	if (fickle_entry_range(entry, recording->rig->spec.unit).length !=
	    chunk->size)
		return false;
	recording->data[chunk->argument] = chunk->data;
	if (entry->op == FICKLE_OP_MARK)
		history_add_mark(history, chunk->argument, chunk->data,
				 chunk->size);
	return true;
}

static bool take_history(struct recording *recording)
{
	struct history *history = &recording->history;
	struct chunk chunk, names = {};
	size_t cursor = 0;
	bool sound = true;

	while (sound && archive_next(&recording->archive, &cursor, &chunk)) {
		if (chunk.type == CHUNK_ENTRIES && !history->entries) {
			history->entries = take_items(&chunk,
						      sizeof(*history->entries),
						      &history->nr_entries);
			recording->data = xcalloc(history->nr_entries + 1,
						  sizeof(char *));
		} else if (chunk.type == CHUNK_NAMES) {
			names = chunk;
		} else if (chunk.type == CHUNK_CALLS) {
			sound = take_calls(history, &chunk, &names);
		} else if (chunk.type == CHUNK_DATA) {
			sound = take_data(recording, &chunk);
		}
	}
	history_index(history);
	return sound && history->entries;
}

static const char *parse(struct recording *recording, struct summary *summary)
{
	const struct archive *archive = &recording->archive;
	const char *refusal = archive_check(archive, ARCHIVE_RECORDING);

	if (refusal)
		return refusal;
	archive_get_fields(archive, fields, summary);
	if (summary->fingerprint != fingerprint(recording->rig))
		return "recorded with another setup, run, user or disk";
	if (!image_fits(archive, recording->rig->spec.size) ||
	    !take_history(recording))
		return "damaged: its parts do not agree";
	return NULL;
}

bool recording_load(struct recording *recording, const char *folder)
{
	char *path = path_in(folder, recording);
	struct summary summary = { .output = "" };
	const char *refusal;

	if (access(path, F_OK)) {
		free(path);
		return false;
	}
	refusal = archive_open(&recording->archive, path) ?:
			  parse(recording, &summary);
	if (refusal)
		die(STATUS_USAGE, "%s: %s; remove it, to record again", path,
		    refusal);
	free(path);
	recording->history.unseen = summary.unseen;
	recording->unsampled = summary.unsampled;
	recording->kernel = summary.kernel;
	recording->flaw = summary.flaw ? xstrdup(summary.flaw) : NULL;
	recording->stamp_before = summary.stamp;
	recording->log_bytes = recording->archive.size;
	recording->run.output_size = strnlen(summary.output, PHASE_OUTPUT_SIZE);
	memcpy(recording->run.output, summary.output,
	       recording->run.output_size);
	isolate_avoid_pids(summary.last_pid);
	recording->base = rig_new_disk(recording->rig);
	recording->disk = rig_new_disk(recording->rig);
	image_get(&recording->archive, recording->base);
	recording_rewind(recording);
	return true;
}
