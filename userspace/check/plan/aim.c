// SPDX-License-Identifier: GPL-2.0-only
/* Finds the lines and the files that --after, --before and --path mean. */
#include "check/plan/aim.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/units.h"

/* The number, from 1, of the first line past line @from that @wanted means. */
static size_t find_line(const struct history *history, const char *wanted,
			size_t from)
{
	size_t by_glob = 0;
	uint64_t number;

	for (size_t i = from; i < history->nr_acks; i++) {
		char *line = history_ack(history, i);
		bool exact = !strcmp(line, wanted);

		if (!by_glob && !fnmatch(wanted, line, 0))
			by_glob = i + 1;
		free(line);
		if (exact)
			return i + 1;
	}
	if (by_glob)
		return by_glob;
	if (!parse_count(wanted, &number) && number > from &&
	    number <= history->nr_acks)
		return number;
	return 0;
}

static char *no_such_line(const char *option, const char *wanted, bool later)
{
	return xasprintf(
		"--%s %s: run printed no such line%s; give a whole line, a glob or a line's number",
		option, wanted, later ? " after that of --after" : "");
}

char *aim_resolve(const struct aim *aim, const struct history *history,
		  struct span *span)
{
	*span = (struct span){ .paths = aim->paths.count ? &aim->paths : NULL };
	if (aim->after) {
		span->from_line = find_line(history, aim->after, 0);
		if (!span->from_line)
			return no_such_line("after", aim->after, false);
	}
	if (aim->before) {
		span->until_line =
			find_line(history, aim->before, span->from_line);
		if (!span->until_line)
			return no_such_line("before", aim->before, aim->after);
	}
	return NULL;
}

bool *span_files(const struct span *span, const struct history *history)
{
	bool *files = xcalloc(history->nr_files + 1, sizeof(*files));

	for (size_t i = 0; i < history->nr_files; i++)
		files[i] = !span->paths ||
			   history_file_matches(history, &history->files[i],
						span->paths);
	return files;
}

bool span_has_owner(const struct span *span, const struct history *history,
		    const bool *files, const struct fickle_log_entry *entry)
{
	const struct history_file *owner;

	if (!span->paths)
		return true;
	owner = history_owner(history, entry);
	return owner && files[owner - history->files];
}

const char *span_doubt(const struct span *span, const struct history *history)
{
	bool *files = span_files(span, history);
	bool owned = false, used = false, unseen = false;

	for (size_t i = 0; i < history->nr_entries; i++) {
		const struct fickle_log_entry *entry = &history->entries[i];

		if (entry->op != FICKLE_OP_WRITE || !entry_is_data(entry))
			continue;
		owned |= span_has_owner(span, history, files, entry);
		unseen |= !entry->ino;
	}
	for (size_t i = 0; i < history->nr_files; i++) {
		const struct history_file *file = &history->files[i];

		for (size_t j = 0; files[i] && j < file->count; j++) {
			const struct call *call = file_call(history, file, j);

			used |= call->kind != CALL_EXISTS;
			unseen |= call->kind == CALL_SYNC &&
				  (call->flags & CALL_REGULAR);
		}
	}
	free(files);
	if (!span->paths || owned)
		return NULL;
	if (!used)
		return "--path matches none of run's files, so no fault can fire; names start at its working directory";
	/* A file that is changed and never written back is still lost by a cut. */
	if (unseen)
		return "no write is known to belong to the files of --path, so no fault can be aimed at them; leave it out";
	return NULL;
}
