// SPDX-License-Identifier: GPL-2.0-only
/* Keeps each change in the lists of the files whose sync would save it. */
#include "check/model/syncs.h"

#include "util/alloc.h"

struct search {
	const struct trace *trace;
	struct saving *savings;
	GQueue *waiting; /* two lists for each file: see list_of() */
};

/* fdatasync passes over the second, which holds changes of attributes. */
static GQueue *list_of(const struct search *search, uint32_t file,
		       bool attributes)
{
	return &search->waiting[2 * file + attributes];
}

static bool covers(const struct call *sync, const struct call *call)
{
	return !sync->length || call->kind != CALL_WRITE ||
	       (call->offset < sync->offset + sync->length &&
		sync->offset < call->offset + call->length);
}

static void apply(struct search *search, GQueue *list, size_t position)
{
	const struct call *sync = &search->trace->calls[position];

	for (GList *link = list->head, *next; link; link = next) {
		size_t index = GPOINTER_TO_SIZE(link->data);
		const struct call *call = &search->trace->calls[index];
		struct saving *saving = &search->savings[index];

		next = link->next;
		if (index >= sync->begun || !covers(sync, call))
			continue;
		if (!sync->error) {
			saving->by = MIN(saving->by, position);
			g_queue_delete_link(list, link);
		} else if (call->kind == CALL_WRITE &&
			   !(sync->flags & CALL_OLD_ERROR)) {
			saving->dropped_by = MIN(saving->dropped_by, position);
		}
	}
}

static void take_change(struct search *search, size_t position)
{
	const struct call *call = &search->trace->calls[position];
	void *item = GSIZE_TO_POINTER(position);

	if (call_changes_name(call)) {
		g_queue_push_tail(list_of(search, call->folder, false), item);
		if (call->kind == CALL_RENAME &&
		    call->old_folder != call->folder)
			g_queue_push_tail(
				list_of(search, call->old_folder, false), item);
	} else if (call_syncs(call) && !call->error) {
		search->savings[position].by = position;
	} else {
		if (call->error || (call->flags & CALL_DROPPED))
			search->savings[position].dropped_by = position;
		g_queue_push_tail(list_of(search, call->file,
					  call->kind == CALL_ATTRIBUTES),
				  item);
	}
}

struct saving *find_savings(const struct trace *trace)
{
	struct search search = { trace,
				 g_new(struct saving, trace->nr_calls + 1),
				 g_new0(GQueue, 2 * trace->nr_files) };

	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];

		search.savings[i] = (struct saving){ NO_CALL, NO_CALL };
		if (call_changes(call))
			take_change(&search, i);
		if (call->kind == CALL_SYNC ||
		    (call->kind == CALL_CLOSE && call->error))
			apply(&search, list_of(&search, call->file, false), i);
		if (call->kind == CALL_SYNC && !(call->flags & CALL_DATA_ONLY))
			apply(&search, list_of(&search, call->file, true), i);
		for (size_t j = 0;
		     call->kind == CALL_SYNC_ALL && j < 2 * trace->nr_files;
		     j++)
			apply(&search, &search.waiting[j], i);
	}
	for (size_t i = 0; i < 2 * trace->nr_files; i++)
		g_queue_clear(&search.waiting[i]);
	g_free(search.waiting);
	return search.savings;
}
