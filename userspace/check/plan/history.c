// SPDX-License-Identifier: GPL-2.0-only
/* Collects a run's history, and answers questions on its lines and names. */
#include "check/plan/history.h"

#include <stdlib.h>
#include <string.h>

#include "check/plan/names.h"
#include "util/alloc.h"

void history_free(struct history *history)
{
	free(history->entries);
	free(history->text);
	free(history->acks);
	free(history->calls);
	free(history->names);
	free(history->by_file);
	free(history->files);
	*history = (struct history){};
}

/* Returns where the data went. */
static size_t append(char **buffer, size_t *used, size_t *room,
		     const char *data, size_t size)
{
	size_t start = *used;

	if (!*buffer || start + size > *room) {
		*room = 2 * (start + size) + 64;
		*buffer = xreallocarray(*buffer, *room, 1);
	}
	memcpy(*buffer + start, data, size);
	*used += size;
	return start;
}

void history_add_mark(struct history *history, size_t position,
		      const char *text, size_t size)
{
	size_t start = append(&history->text, &history->text_size,
			      &history->text_room, text, size);

	for (size_t i = 0; i < size; i++)
		if (text[i] == '\n')
			*ARRAY_PUSH(&history->acks, &history->nr_acks) =
				(struct ack){ position, start + i + 1 };
}

static size_t add_name(struct history *history, const char *name)
{
	return append(&history->names, &history->names_size,
		      &history->names_room, name, strlen(name) + 1);
}

void history_add_call(struct history *history, const struct call *call,
		      const char *path, const char *old_path)
{
	struct call *copy = ARRAY_PUSH(&history->calls, &history->nr_calls);

	*copy = *call;
	copy->path = add_name(history, path);
	copy->old_path = old_path ? add_name(history, old_path) : copy->path;
}

static int compare_ids(const void *left, const void *right)
{
	const struct file_id *a = left, *b = right;

	if (a->ino != b->ino)
		return a->ino < b->ino ? -1 : 1;
	if (a->generation != b->generation)
		return a->generation < b->generation ? -1 : 1;
	return 0;
}

static int compare_calls(const void *left, const void *right, void *context)
{
	const size_t *a = left, *b = right;
	const struct call *calls = context;

	return compare_ids(&calls[*a].file, &calls[*b].file) ?:
		       (*a > *b) - (*a < *b);
}

void history_index(struct history *history)
{
	struct history_file *file = NULL;
	size_t count = 0;

	history->by_file = xcalloc(history->nr_calls + 1, sizeof(size_t));
	for (size_t i = 0; i < history->nr_calls; i++)
		if (history->calls[i].file.ino)
			history->by_file[count++] = i;
	qsort_r(history->by_file, count, sizeof(size_t), compare_calls,
		history->calls);
	for (size_t i = 0; i < count; i++) {
		struct file_id id = history->calls[history->by_file[i]].file;

		if (!file || !same_file(file->id, id)) {
			file = ARRAY_PUSH(&history->files, &history->nr_files);
			file->id = id;
			file->first = i;
		}
		file->count++;
	}
}

size_t history_acks_before(const struct history *history, size_t position)
{
	size_t low = 0, high = history->nr_acks;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (history->acks[middle].position < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t history_acks_size(const struct history *history, size_t count)
{
	return count ? history->acks[count - 1].end : 0;
}

char *history_ack(const struct history *history, size_t index)
{
	size_t start = history_acks_size(history, index);
	size_t size = history->acks[index].end - start - 1;

	if (size && history->text[start + size - 1] == '\r')
		size--;
	return xstrndup(history->text + start, size);
}

bool history_works_after_ack(const struct history *history)
{
	size_t first;

	if (!history->nr_acks)
		return false;
	first = history->acks[0].position;
	for (size_t i = 0; i < history->nr_calls; i++)
		if (history->calls[i].position > first &&
		    history->calls[i].kind != CALL_EXISTS)
			return true;
	/* Later requests may come from the commit that follows the exit. */
	for (size_t i = first; i < history->acks[history->nr_acks - 1].position;
	     i++)
		if (history->entries[i].op != FICKLE_OP_MARK)
			return true;
	return false;
}

const struct history_file *history_file(const struct history *history,
					struct file_id id)
{
	if (!history->nr_files)
		return NULL;
	return bsearch(&id, history->files, history->nr_files,
		       sizeof(*history->files), compare_ids);
}

const struct history_file *history_owner(const struct history *history,
					 const struct fickle_log_entry *entry)
{
	if (!entry->ino || !entry_is_data(entry))
		return NULL;
	return history_file(history,
			    (struct file_id){ entry->ino, entry->generation });
}

const char *history_name(const struct history *history,
			 const struct history_file *file, size_t position)
{
	const struct call *named = file_call(history, file, 0);

	if (named->kind == CALL_RENAME && named->position > position)
		return history->names + named->old_path;
	for (size_t i = 1; i < file->count; i++) {
		const struct call *call = file_call(history, file, i);

		if (call->position > position)
			break;
		if (call->kind != CALL_UNLINK && call->kind != CALL_SYNC)
			named = call;
	}
	return call_path(history, named);
}

bool history_file_matches(const struct history *history,
			  const struct history_file *file,
			  const struct strlist *globs)
{
	const char *previous = "";

	for (size_t i = 0; i < file->count; i++) {
		const char *path =
			call_path(history, file_call(history, file, i));

		if (strcmp(path, previous) != 0 && name_matches(path, globs))
			return true;
		previous = path;
	}
	return false;
}
