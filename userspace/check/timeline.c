// SPDX-License-Identifier: GPL-2.0-only
/* Names requests, and merges them with calls and acknowledgements. */
#include "check/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/units.h"

#define MAX_FILES 50
#define AFTER_FAILURE 8

static const char *whose(const struct fickle_log_entry *entry)
{
	if (entry->io & FICKLE_IO_ZEROES)
		return "a discard by the filesystem";
	if (!entry_is_data(entry))
		return "the filesystem's journal or metadata";
	if (entry->ino)
		return "a file whose name was never seen";
	if (entry->io & FICKLE_IO_DIRECT)
		return "an O_DIRECT write whose file cannot be known";
	return "data whose file cannot be known";
}

static const char *path_of(const struct history *history, size_t index)
{
	const struct history_file *file =
		history_owner(history, &history->entries[index]);

	return file ? history_name(history, file, index) : NULL;
}

char *timeline_request(const struct history *history, size_t index)
{
	const struct fickle_log_entry *entry = &history->entries[index];
	const char *path = path_of(history, index);

	if (entry->op == FICKLE_OP_FLUSH)
		return xstrdup("the disk's cache");
	if (!path)
		return xasprintf("%s, %s", whose(entry),
				 format_size(entry->length).text);
	return xasprintf("%s, %s at %llu", path,
			 format_size(entry->length).text, entry->file_offset);
}

static void add_file(struct finding *finding, const struct history *history,
		     const struct lost_write *lost, const char *fate)
{
	const struct fickle_log_entry *entry = &history->entries[lost->entry];
	const char *path = path_of(history, lost->entry);
	char *note = path ? xstrdup(fate) :
			    xasprintf("%s; %s", fate, whose(entry));

	if (finding->nr_files < MAX_FILES)
		finding_add_file(
			finding, path,
			path ? (int64_t)(entry->file_offset + lost->offset) :
			       REPORT_UNKNOWN,
			(int64_t)lost->length, note);
	free(note);
}

/* Returns the position of the first request that failed, or SIZE_MAX. */
static size_t add_files(const struct evidence *evidence,
			struct finding *finding)
{
	const struct history *history = evidence->history;
	size_t first = SIZE_MAX;

	for (size_t i = 0; i < evidence->nr_lost; i++)
		add_file(finding, history, &evidence->lost[i],
			 evidence->lost[i].torn ? "lost from a torn write" :
						  "lost");
	for (size_t i = 0; evidence->faulted && i < history->nr_entries; i++) {
		const struct fickle_log_entry *entry = &history->entries[i];
		const struct lost_write failed = { .entry = i,
						   .length = entry->length };

		if (!entry->error)
			continue;
		if (first == SIZE_MAX)
			first = i;
		if (entry->op == FICKLE_OP_WRITE)
			add_file(finding, history, &failed, "failed");
	}
	return first;
}

static void add_call(struct finding *finding, const struct history *history,
		     const struct call *call)
{
	static const char *const verbs[NR_CALL_KINDS] = {
		[CALL_CREATE] = "create",
		[CALL_OPEN] = "open for writing",
		[CALL_TRUNCATE] = "truncate",
		[CALL_RENAME] = "rename",
		[CALL_LINK] = "link",
		[CALL_UNLINK] = "unlink",
		[CALL_SYNC] = "sync of",
		[CALL_SYNC_ALL] = "sync of all in",
	};
	const char *path = call_path(history, call);

	if (call->kind >= NR_CALL_KINDS || !verbs[call->kind])
		return;
	if (!strcmp(path, "."))
		path = "the work folder";
	if (call->error)
		finding_add_event(finding, EVENT_CALL, FATE_FAILED,
				  "%s %s returns %s", verbs[call->kind], path,
				  format_errno((int)call->error).text);
	else if (call->kind == CALL_RENAME || call->kind == CALL_LINK)
		finding_add_event(finding, EVENT_CALL, FATE_NONE, "%s %s to %s",
				  verbs[call->kind],
				  history->names + call->old_path, path);
	else
		finding_add_event(finding, EVENT_CALL, FATE_NONE, "%s %s",
				  verbs[call->kind], path);
}

static enum event_fate fate_of(const struct timeline *timeline, size_t index)
{
	const struct fickle_log_entry *entry =
		&timeline->evidence->history->entries[index];

	if (entry->error)
		return FATE_FAILED;
	if (entry->op != FICKLE_OP_WRITE || !timeline->fate)
		return FATE_NONE;
	return timeline->fate(timeline->context, index);
}

static bool is_metadata(const struct fickle_log_entry *entry)
{
	return entry->op == FICKLE_OP_WRITE && !entry_is_data(entry);
}

/* Returns how many entries it took: metadata of one fate is one event. */
static size_t add_request(const struct timeline *timeline,
			  struct finding *finding, size_t index, size_t end)
{
	const struct history *history = timeline->evidence->history;
	const struct fickle_log_entry *entry = &history->entries[index];
	enum event_fate fate = fate_of(timeline, index);
	uint64_t bytes = entry->length;
	size_t count = 1;
	char *text;

	if (!is_metadata(entry)) {
		text = timeline_request(history, index);
		finding_add_event(finding,
				  entry->op == FICKLE_OP_FLUSH ? EVENT_FLUSH :
								 EVENT_WRITE,
				  fate, "%s", text);
		free(text);
		return 1;
	}
	for (; index + count < end && is_metadata(&entry[count]) &&
	       fate_of(timeline, index + count) == fate;
	     count++)
		bytes += entry[count].length;
	finding_add_event(finding, EVENT_METADATA, fate, "%s, %s", whose(entry),
			  format_size(bytes).text);
	return count;
}

static void add_acks(struct finding *finding, const struct history *history,
		     size_t position)
{
	for (size_t i = history_acks_before(history, position);
	     i < history->nr_acks && history->acks[i].position == position;
	     i++) {
		char *line = history_ack(history, i);

		finding_add_event(finding, EVENT_ACK, FATE_NONE, "%s", line);
		free(line);
	}
}

void timeline_fill(const struct timeline *timeline, struct finding *finding)
{
	const struct evidence *evidence = timeline->evidence;
	const struct history *history = evidence->history;
	size_t failure = add_files(evidence, finding),
	       end = history->nr_entries;
	size_t position, call = 0;

	if (evidence->position < end)
		end = evidence->position;
	if (failure < end && end - failure > AFTER_FAILURE)
		end = failure + AFTER_FAILURE;
	position = end > REPORT_MAX_EVENTS ? end - REPORT_MAX_EVENTS : 0;
	while (call < history->nr_calls &&
	       history->calls[call].position < position)
		call++;
	finding->events_total = position + call;
	for (;;) {
		for (; call < history->nr_calls &&
		       history->calls[call].position <= position &&
		       history->calls[call].position < evidence->position;
		     call++)
			add_call(finding, history, &history->calls[call]);
		if (position >= end)
			break;
		if (position == failure)
			finding_add_event(finding, EVENT_FAULT, FATE_NONE,
					  "the disk fails a request");
		if (history->entries[position].op == FICKLE_OP_MARK)
			add_acks(finding, history, position++);
		else
			position +=
				add_request(timeline, finding, position, end);
	}
	if (end < history->nr_entries && evidence->faulted)
		finding_add_event(finding, EVENT_NOTE, FATE_NONE,
				  "the run goes on");
}
