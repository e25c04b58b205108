// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares a run's calls with what came back after the cut. A fact says only
 * what was seen; that the first one is the cause is a guess.
 */
#include "check/plan/diagnose.h"

#include <stdlib.h>
#include <string.h>

#include "check/plan/names.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/units.h"

/* Bounds the work on long runs: what a cut undoes is recent. */
#define RECENT_CALLS 1024
#define MAX_FACTS 64

struct inquiry {
	const struct evidence *evidence;
	const struct history *history;
	struct diagnosis *diagnosis;
	const struct call *at_ack; /* the first call after the last ack */
	const struct call *at_cut; /* and after the cut */
	const struct call *sync_all; /* the last sync(2) before the ack */
	size_t *last_write; /* of each file: its position plus 1, or 0 */
	char *ack; /* the last one, or NULL */
	bool stale; /* the call being examined precedes an earlier one too */
};

static __printf(4, 5) void add_fact(struct inquiry *inquiry, enum cause cause,
				    const char *path, const char *fmt, ...)
{
	struct diagnosis *diagnosis = inquiry->diagnosis;
	char *pattern = name_pattern(path ?: "");
	struct fact *fact = NULL;
	va_list args;

	for (size_t i = 0; i < diagnosis->nr_facts; i++)
		if (!strcmp(causes[diagnosis->facts[i].cause].key,
			    causes[cause].key) &&
		    !strcmp(diagnosis->facts[i].pattern, pattern))
			fact = &diagnosis->facts[i];
	if (fact || diagnosis->nr_facts == MAX_FACTS) {
		free(pattern);
		return;
	}
	fact = ARRAY_PUSH(&diagnosis->facts, &diagnosis->nr_facts);
	fact->cause = cause;
	fact->path = path ? xstrdup(path) : NULL;
	fact->pattern = pattern;
	/*
	 * Recent calls are examined first. An old change of a name is seldom
	 * what the last acknowledgement promised.
	 */
	fact->rank = (size_t)MAX_FACTS *
			     (inquiry->stale ? CAUSE_CREATE_UNDONE : cause) +
		     diagnosis->nr_facts - 1;
	va_start(args, fmt);
	fact->text = xvasprintf(fmt, args);
	va_end(args);
}

static bool look_up(const struct inquiry *inquiry, const char *path,
		    struct recovered_file *file)
{
	*file = (struct recovered_file){};
	return inquiry->evidence->look_up(inquiry->evidence->context, path,
					  file);
}

static const char *last_name(const struct history *history,
			     const struct call *call)
{
	const struct history_file *file = history_file(history, call->file);

	return file ? history_name(history, file, SIZE_MAX) :
		      call_path(history, call);
}

static bool was_retried(const struct history *history,
			const struct call *failed, size_t ack_position)
{
	for (const struct call *call = failed + 1;
	     call < history->calls + history->nr_calls &&
	     call->position <= ack_position;
	     call++)
		if (call->kind == CALL_SYNC && !call->error &&
		    same_file(call->file, failed->file))
			return true;
	return false;
}

/* Returns the first sync that failed. */
static const struct call *examine_errors(struct inquiry *inquiry)
{
	const struct history *history = inquiry->history;

	for (size_t i = 0; i < history->nr_calls; i++) {
		const struct call *call = &history->calls[i];
		size_t next;
		char *ack;

		if (!call->error)
			continue;
		next = history_acks_before(history, call->position);
		if (next >= inquiry->evidence->acks) {
			if (was_retried(history, call, SIZE_MAX))
				add_fact(
					inquiry, CAUSE_SYNC_RETRIED,
					last_name(history, call),
					"A sync of %s failed with %s, and a later one succeeded.",
					call_path(history, call),
					format_errno((int)call->error).text);
			return call;
		}
		ack = history_ack(history, next);
		add_fact(
			inquiry, CAUSE_ACK_AFTER_FAILED_SYNC,
			last_name(history, call),
			"A sync of %s failed with %s%s, and then \"%s\" was acknowledged.",
			call_path(history, call),
			format_errno((int)call->error).text,
			was_retried(history, call,
				    history->acks[next].position) ?
				", a second one succeeded" :
				"",
			ack);
		free(ack);
		return call;
	}
	return NULL;
}

static void examine_lost_write(struct inquiry *inquiry,
			       const struct lost_write *lost)
{
	const struct history *history = inquiry->history;
	const struct fickle_log_entry *entry = &history->entries[lost->entry];
	const struct history_file *file = history_owner(history, entry);
	const char *path = file ? history_name(history, file, SIZE_MAX) : NULL;
	const char *name = path ?: "a file that cannot be named";
	size_t acks = inquiry->evidence->acks;

	if (!entry_is_data(entry))
		return;
	if (acks && lost->entry < history->acks[acks - 1].position)
		add_fact(
			inquiry, CAUSE_WRITE_UNSYNCED, path,
			"A write to %s was not synced when \"%s\" was acknowledged.",
			name, inquiry->ack);
	else if (lost->torn)
		add_fact(inquiry, CAUSE_TORN, path,
			 "Only part of one write to %s reached the disk.",
			 name);
	else
		add_fact(
			inquiry, CAUSE_REORDERED, path,
			"A write to %s was lost while others, not separated from it by a sync, were kept.",
			name);
}

static bool lost_data_of(const struct inquiry *inquiry,
			 const struct history_file *file)
{
	const struct history *history = inquiry->history;
	const struct evidence *evidence = inquiry->evidence;

	for (size_t i = 0; i < evidence->nr_lost; i++)
		if (history_owner(history,
				  &history->entries[evidence->lost[i].entry]) ==
		    file)
			return true;
	return false;
}

static bool written_since(const struct inquiry *inquiry,
			  const struct history_file *file,
			  const struct call *call)
{
	return inquiry->last_write[file - inquiry->history->files] >
	       call->position;
}

static bool opens_for_writing(const struct call *call)
{
	return (call->kind == CALL_CREATE || call->kind == CALL_OPEN) &&
	       !(call->flags & CALL_SYNCHRONOUS);
}

/* The calls on a regular file up to some point, and the next sight of it. */
struct file_story {
	const struct call *dirtied; /* opened for writing since @synced */
	const struct call *synced;
	const struct call *truncated; /* since @synced */
	const struct call *renamed; /* while it was dirty */
	const struct call *named; /* NULL once it has lost that name */
	const struct call *next;
};

static struct file_story tell(const struct inquiry *inquiry,
			      const struct history_file *file,
			      const struct call *until)
{
	const struct history *history = inquiry->history;
	struct file_story story = {};

	for (size_t i = 0; i < file->count && !story.next; i++) {
		const struct call *call = file_call(history, file, i);
		bool dirty = story.dirtied &&
			     !(inquiry->sync_all &&
			       story.dirtied < inquiry->sync_all);

		if (call >= until) {
			story.next = call;
		} else if (call->kind == CALL_SYNC) {
			if (call->error)
				continue;
			story.synced = call;
			story.dirtied = NULL;
			story.truncated = NULL;
			story.renamed = NULL;
		} else if (call->kind == CALL_UNLINK) {
			if (story.named &&
			    !strcmp(call_path(history, story.named),
				    call_path(history, call)))
				story.named = NULL;
		} else {
			story.named = call;
			if (opens_for_writing(call) && !dirty)
				story.dirtied = call;
			else if (call->kind == CALL_TRUNCATE)
				story.truncated = call;
			else if (dirty && (call->kind == CALL_RENAME ||
					   call->kind == CALL_LINK))
				story.renamed = call;
		}
	}
	if (inquiry->sync_all && story.dirtied &&
	    story.dirtied < inquiry->sync_all)
		story.dirtied = NULL;
	return story;
}

static bool changed(const struct call *before, const struct call *after)
{
	return after && (before->size != after->size ||
			 before->mtime_ns != after->mtime_ns);
}

/* Data that an acknowledgement may have promised. */
static void examine_acked_data(struct inquiry *inquiry,
			       const struct history_file *file, bool found,
			       uint64_t size)
{
	const struct history *history = inquiry->history;
	struct file_story story = tell(inquiry, file, inquiry->at_ack);
	const struct call *since = story.dirtied ?: story.synced;
	const char *path = history_name(history, file, SIZE_MAX);
	size_t acks_since;

	/* A file that another replaced is never seen again. */
	if (!inquiry->ack || !story.named || !since ||
	    !changed(since, story.next) ||
	    (found && size >= story.next->size &&
	     written_since(inquiry, file, since)))
		return;
	acks_since = inquiry->evidence->acks -
		     history_acks_before(history, since->position);
	if (story.dirtied &&
	    (since->kind == CALL_CREATE || !(since->flags & CALL_READABLE)))
		add_fact(inquiry, CAUSE_NEVER_SYNCED, path,
			 "%s was %s before \"%s\" was acknowledged.", path,
			 story.synced ? "opened for writing, and not synced" :
					"never synced",
			 inquiry->ack);
	else if (story.dirtied || acks_since > 1)
		add_fact(
			inquiry, CAUSE_STALE_SYNC, path,
			"%s was being written, and was not synced for the last %zu acknowledgement%s.",
			path, acks_since, plural(acks_since));
}

static void examine_file(struct inquiry *inquiry,
			 const struct history_file *file)
{
	const struct history *history = inquiry->history;
	struct file_story story = tell(inquiry, file, inquiry->at_cut);
	const struct call *since = story.dirtied ?: story.synced;
	struct recovered_file back = {};
	const char *path = NULL;
	bool found = false;

	if (story.named) {
		path = call_path(history, story.named);
		found = look_up(inquiry, path, &back) &&
			same_file(back.id, file->id);
	}
	examine_acked_data(inquiry, file, found, back.size);
	if (!found)
		return;
	if (story.renamed && story.renamed->size &&
	    (back.size < story.renamed->size || lost_data_of(inquiry, file) ||
	     !inquiry->last_write[file - history->files]))
		add_fact(
			inquiry, CAUSE_RENAMED_UNSYNCED, path,
			"%s was not synced before it became %s, and the name reached the disk without the data.",
			history->names + story.renamed->old_path, path);
	if (story.truncated && back.size < story.truncated->size)
		add_fact(
			inquiry, CAUSE_TRUNCATED, path,
			"%s was truncated in place, and came back with %s of its former %s.",
			path, format_size(back.size).text,
			format_size(story.truncated->size).text);
	if (since && back.size > since->size &&
	    !written_since(inquiry, file, since))
		add_fact(
			inquiry, CAUSE_SIZE_BEFORE_DATA, path,
			"The new size of %s reached the disk, but the data at its end did not.",
			path);
}

/* Whether @call decided what @path leads to; if so, to which file. */
static bool decides(const struct history *history, const struct call *call,
		    const char *path, struct file_id *id)
{
	bool here = !strcmp(call_path(history, call), path);

	*id = (struct file_id){};
	if (call->kind == CALL_RENAME && !here)
		return !strcmp(history->names + call->old_path, path);
	if (call->kind == CALL_UNLINK)
		return here;
	*id = call->file;
	return here && (call->kind == CALL_CREATE ||
			call->kind == CALL_RENAME || call->kind == CALL_LINK);
}

static bool syncs_folder_of(const struct history *history,
			    const struct call *call, const char *path)
{
	const char *synced = call_path(history, call),
		   *end = strrchr(path, '/');

	if (call->error || call->kind != CALL_SYNC)
		return false;
	if (!end)
		return !strcmp(synced, ".");
	return strlen(synced) == (size_t)(end - path) &&
	       !strncmp(synced, path, end - path);
}

/* Whether the cut undid the last acknowledged change of a name. */
static bool is_undone(const struct inquiry *inquiry, const struct call *change)
{
	const struct history *history = inquiry->history;
	const char *path = call_path(history, change);
	struct recovered_file back;
	struct file_id id;

	if (!decides(history, change, path, &id) ||
	    (inquiry->sync_all && change < inquiry->sync_all))
		return false;
	for (const struct call *call = change + 1; call < inquiry->at_ack;
	     call++)
		if (decides(history, call, path, &id) ||
		    syncs_folder_of(history, call, path))
			return false;
	look_up(inquiry, path, &back);
	for (const struct call *call = change; call < inquiry->at_cut; call++)
		if (decides(history, call, path, &id) && same_file(id, back.id))
			return false;
	return true;
}

static void examine_name(struct inquiry *inquiry, const struct call *call)
{
	const struct history *history = inquiry->history;
	const char *path = call_path(history, call);

	if (!is_undone(inquiry, call))
		return;
	inquiry->stale = history_acks_before(history, call->position) + 1 <
			 inquiry->evidence->acks;
	if (call->kind == CALL_RENAME)
		add_fact(
			inquiry, CAUSE_RENAME_UNDONE, path,
			"%s was renamed to %s, but the directory was not synced before \"%s\" was acknowledged, and the cut undid the rename.",
			history->names + call->old_path, path, inquiry->ack);
	else if (call->kind == CALL_UNLINK)
		add_fact(
			inquiry, CAUSE_UNLINK_UNDONE, path,
			"%s was unlinked, but the directory was not synced before \"%s\" was acknowledged, and the cut brought the file back.",
			path, inquiry->ack);
	else
		add_fact(
			inquiry, CAUSE_CREATE_UNDONE, path,
			"%s was created, but the directory was not synced before \"%s\" was acknowledged, and the cut removed the name.",
			path, inquiry->ack);
	inquiry->stale = false;
}

static void find_landmarks(struct inquiry *inquiry)
{
	const struct evidence *evidence = inquiry->evidence;
	const struct history *history = inquiry->history;

	inquiry->at_ack = history->calls;
	inquiry->at_cut = history->calls;
	for (size_t i = 0; i < history->nr_calls; i++) {
		const struct call *call = &history->calls[i];

		if (call->kind == CALL_EXISTS)
			break;
		if (evidence->acks &&
		    call->position <=
			    history->acks[evidence->acks - 1].position) {
			inquiry->at_ack = call + 1;
			if (call->kind == CALL_SYNC_ALL && !call->error)
				inquiry->sync_all = call;
		}
		if (call->position < evidence->position)
			inquiry->at_cut = call + 1;
	}
	inquiry->last_write = xcalloc(history->nr_files + 1, sizeof(size_t));
	for (size_t i = 0; i < history->nr_entries && i < evidence->position;
	     i++) {
		const struct history_file *file =
			history_owner(history, &history->entries[i]);

		if (file)
			inquiry->last_write[file - history->files] = i + 1;
	}
}

static void examine_cut(struct inquiry *inquiry)
{
	const struct evidence *evidence = inquiry->evidence;
	const struct history *history = inquiry->history;
	bool *examined = xcalloc(history->nr_files + 1, sizeof(bool));
	size_t end, first;

	find_landmarks(inquiry);
	for (size_t i = 0; i < evidence->nr_lost; i++)
		examine_lost_write(inquiry, &evidence->lost[i]);
	end = history->nr_calls ? inquiry->at_cut - history->calls : 0;
	first = end > RECENT_CALLS ? end - RECENT_CALLS : 0;
	for (size_t i = end; i-- > first;) {
		const struct call *call = &history->calls[i];
		const struct history_file *file =
			history_file(history, call->file);

		if (call < inquiry->at_ack)
			examine_name(inquiry, call);
		if (file && (call->flags & CALL_REGULAR) &&
		    !examined[file - history->files]) {
			examined[file - history->files] = true;
			examine_file(inquiry, file);
		}
	}
	/* A file that is kept open may have had its last call long before. */
	for (size_t i = 0; first && i < history->nr_files && i < RECENT_CALLS;
	     i++)
		if (!examined[i] &&
		    (file_call(history, &history->files[i], 0)->flags &
		     CALL_REGULAR))
			examine_file(inquiry, &history->files[i]);
	free(inquiry->last_write);
	free(examined);
}

static void add_last_resort(struct inquiry *inquiry, const struct call *failed)
{
	const struct history *history = inquiry->history;

	if (failed)
		add_fact(
			inquiry, CAUSE_ERROR_MISHANDLED,
			last_name(history, failed),
			"A sync of %s failed with %s. Nothing was acknowledged after that, but verify rejects what was left.",
			call_path(history, failed),
			format_errno((int)failed->error).text);
	else if (inquiry->evidence->faulted)
		add_fact(
			inquiry, CAUSE_ERROR_UNSEEN, NULL,
			"A request failed, and no write or sync system call of the program was seen to return the error.");
	else
		add_fact(
			inquiry, CAUSE_UNKNOWN, NULL,
			"The log shows no missing sync. The program may pass through a state that it cannot recover from.");
}

static int by_likelihood(const void *left, const void *right)
{
	const struct fact *a = left, *b = right;

	return (a->rank > b->rank) - (a->rank < b->rank);
}

void diagnose(const struct evidence *evidence, struct diagnosis *diagnosis)
{
	struct inquiry inquiry = {
		.evidence = evidence,
		.history = evidence->history,
		.diagnosis = diagnosis,
	};
	const struct call *failed = NULL;

	*diagnosis = (struct diagnosis){};
	if (evidence->acks)
		inquiry.ack =
			history_ack(evidence->history, evidence->acks - 1);
	if (evidence->untouched && !evidence->acks)
		add_fact(
			&inquiry, CAUSE_STARTING_STATE, NULL,
			"The files are as setup left them, and nothing had been acknowledged.");
	if (evidence->faulted)
		failed = examine_errors(&inquiry);
	if (evidence->look_up && !diagnosis->nr_facts)
		examine_cut(&inquiry);
	if (!diagnosis->nr_facts)
		add_last_resort(&inquiry, failed);
	qsort(diagnosis->facts, diagnosis->nr_facts, sizeof(struct fact),
	      by_likelihood);
	free(inquiry.ack);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < diagnosis->nr_facts; i++) {
		free(diagnosis->facts[i].path);
		free(diagnosis->facts[i].pattern);
		free(diagnosis->facts[i].text);
	}
	free(diagnosis->facts);
	*diagnosis = (struct diagnosis){};
}
