// SPDX-License-Identifier: GPL-2.0-only
/* Keeps each change in the lists of the files whose sync would save it. */
#include "check/model/syncs.h"

#define PAGE 4096

/*
 * A whole call, which has no range; of a write, a range of its data or of the sizes that
 * it gives; or the zeroes behind a truncation, for which their first byte stands.
 */
struct part {
	size_t call;
	bool of_size;
	uint64_t from, until;
	struct saving saving;
	struct part *next; /* of the same call */
};

/* Lists of parts. */
struct waiting {
	GQueue changes;
	GQueue attributes; /* which fdatasync passes over */
	GQueue dropped;
	uint64_t dropped_until;
};

struct search {
	const struct trace *trace;
	struct part *parts; /* the first of each call */
	GPtrArray *others;
	struct waiting *files;
};

static const struct saving unsaved = { NO_CALL, NO_CALL };

static struct part *add_after(struct search *search, struct part *part)
{
	part->next = g_memdup2(part, sizeof(*part));
	g_ptr_array_add(search->others, part->next);
	return part->next;
}

static void split(struct search *search, GQueue *list, GList *link, uint64_t at)
{
	struct part *part = link->data;

	g_queue_insert_after(list, link, add_after(search, part));
	part->next->from = at;
	part->until = at;
}

/*
 * Whether the part at @link lies in the range, once what sticks out has become the
 * next in the list. To read a range takes all sizes up to its end.
 */
static bool clip(struct search *search, GQueue *list, GList *link,
		 uint64_t from, uint64_t until)
{
	const struct part *part = link->data;

	if (!part->until)
		return true;
	from = part->of_size ? 0 : from;
	if (part->until <= from || part->from >= until)
		return false;
	if (part->from < from) {
		split(search, list, link, from);
		return false;
	}
	if (part->until > until)
		split(search, list, link, until);
	return true;
}

static void drop(struct search *search, struct part *part, size_t position)
{
	struct waiting *file =
		&search->files[search->trace->calls[part->call].file];

	part->saving.dropped_by = position;
	g_queue_push_tail(&file->dropped, part);
	file->dropped_until = MAX(file->dropped_until, part->until);
}

/* Data that is saved takes the place of what was dropped there before. */
static void save(struct search *search, struct part *part, size_t position)
{
	const struct call *call = &search->trace->calls[part->call];
	struct waiting *file = &search->files[call->file];

	part->saving.by = MIN(part->saving.by, position);
	if (call->kind != CALL_WRITE || part->of_size ||
	    part->from >= file->dropped_until)
		return;
	for (GList *link = file->dropped.head, *next; link; link = next) {
		struct part *old = link->data;
		bool mended = old->call < part->call &&
			      clip(search, &file->dropped, link, part->from,
				   part->until);

		next = link->next;
		if (mended) {
			old->saving = (struct saving){ position, NO_CALL };
			g_queue_delete_link(&file->dropped, link);
		}
	}
}

/* Whether the call at @index is sure to have ended when @sync starts. */
static bool precedes(const struct call *call, size_t index,
		     const struct call *sync)
{
	if (call->chain &&
	    (call->chain == sync->chain || call->chain < sync->drained))
		return true;
	return index < sync->begun && call->known <= sync->begun;
}

/* A range needs the size only as far as it has data to save, that is not cut off since. */
static uint64_t end_of_data(const struct search *search, const GQueue *list,
			    const struct call *sync)
{
	uint64_t until = sync->offset + sync->length, end = 0;

	for (const GList *link = list->head; link; link = link->next) {
		const struct part *part = link->data;
		const struct call *call = &search->trace->calls[part->call];

		if (call->kind == CALL_WRITE && !part->of_size &&
		    part->from < until && part->until > sync->offset &&
		    precedes(call, part->call, sync))
			end = MAX(end, MIN(part->until, until));
		if (call->kind == CALL_RESIZE && call->size < end)
			end = call->size > sync->offset ? call->size : 0;
	}
	return end;
}

static void apply(struct search *search, GQueue *list, size_t position)
{
	const struct call *calls = search->trace->calls;
	const struct call *sync = &calls[position];
	uint64_t end = sync->length ? sync->offset + sync->length : UINT64_MAX;
	uint64_t needed = sync->length ? end_of_data(search, list, sync) : end;

	for (GList *link = list->head, *next; link; link = next) {
		struct part *part = link->data;
		const struct call *call = &calls[part->call];
		bool covered = precedes(call, part->call, sync) &&
			       (!sync->error || part->until) &&
			       clip(search, list, link, sync->offset,
				    call->kind == CALL_WRITE ? needed : end);

		next = link->next;
		if (!covered)
			continue;
		/* A later range must still know what it has cut off the writes before it. */
		if (call->kind != CALL_RESIZE || part->until || !link->prev)
			g_queue_delete_link(list, link);
		(sync->error ? drop : save)(search, part, position);
	}
}

static void take_write(struct search *search, struct part *part)
{
	const struct call *call = &search->trace->calls[part->call];

	part->from = call->offset;
	part->until = call->offset + call->length;
	if (call->old_size < part->until) {
		add_after(search, part)->of_size = true;
		part->next->from = call->old_size;
	}
	for (; part; part = part->next)
		if (call->error || (call->flags & CALL_DROPPED))
			drop(search, part, part->call);
		else if (call_syncs(call))
			save(search, part, part->call);
		else
			g_queue_push_tail(&search->files[call->file].changes,
					  part);
}

static void take_resize(struct search *search, struct part *part)
{
	const struct call *call = &search->trace->calls[part->call];
	GQueue *changes = &search->files[call->file].changes;

	g_queue_push_tail(changes, part);
	if (call->size >= call->old_size || !(call->size % PAGE))
		return;
	g_queue_push_tail(changes, add_after(search, part));
	part->next->from = call->size;
	part->next->until = call->size + 1;
}

static void take_change(struct search *search, struct part *part)
{
	const struct call *call = &search->trace->calls[part->call];
	struct waiting *files = search->files;

	if (call_changes_name(call)) {
		g_queue_push_tail(&files[call->folder].changes, part);
		/* On Btrfs, each folder saves only its own side of a rename. */
		if (call->kind == CALL_RENAME &&
		    call->old_folder != call->folder)
			g_queue_push_tail(&files[call->old_folder].changes,
					  add_after(search, part));
	} else if (call->kind == CALL_WRITE) {
		take_write(search, part);
	} else if (call->kind == CALL_ATTRIBUTES) {
		g_queue_push_tail(&files[call->file].attributes, part);
	} else {
		take_resize(search, part);
	}
}

static void take_sync(struct search *search, uint32_t file, size_t position)
{
	const struct call *call = &search->trace->calls[position];

	if (call->kind != CALL_WRITE)
		apply(search, &search->files[file].changes, position);
	if (!(call->flags & CALL_DATA_ONLY))
		apply(search, &search->files[file].attributes, position);
}

static void search_run(struct search *search, const struct trace *trace)
{
	*search = (struct search){ trace,
				   g_new(struct part, trace->nr_calls + 1),
				   g_ptr_array_new_with_free_func(g_free),
				   g_new0(struct waiting, trace->nr_files) };
	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];

		search->parts[i] = (struct part){ i, .saving = unsaved };
		if (call_changes(call))
			take_change(search, &search->parts[i]);
		if (call->flags & CALL_OLD_ERROR)
			continue;
		if (call->kind == CALL_SYNC_ALL)
			for (size_t file = 0; file < trace->nr_files; file++)
				take_sync(search, file, i);
		else if (call_syncs(call) ||
			 (call->kind == CALL_CLOSE && call->error))
			take_sync(search, call->file, i);
	}
}

static void search_free(struct search *search)
{
	for (size_t i = 0; i < search->trace->nr_files; i++) {
		g_queue_clear(&search->files[i].changes);
		g_queue_clear(&search->files[i].attributes);
		g_queue_clear(&search->files[i].dropped);
	}
	g_free(search->files);
	g_ptr_array_unref(search->others);
	g_free(search->parts);
}

struct saving *find_savings(const struct trace *trace)
{
	struct saving *savings = g_new(struct saving, trace->nr_calls + 1);
	struct search search;

	search_run(&search, trace);
	for (size_t i = 0; i < trace->nr_calls; i++) {
		savings[i] = search.parts[i].saving;
		for (const struct part *part = search.parts[i].next; part;
		     part = part->next) {
			savings[i].by =
				trace->calls[i].kind == CALL_RENAME ?
					MIN(savings[i].by, part->saving.by) :
					MAX(savings[i].by, part->saving.by);
			savings[i].dropped_by = MIN(savings[i].dropped_by,
						    part->saving.dropped_by);
		}
	}
	search_free(&search);
	return savings;
}

static void add_steps(GArray *all, const struct model *model,
		      const struct call *call, const struct part *part)
{
	struct saved_steps steps = { part->call, .saving = part->saving };

	/* A rename of one step is saved by either folder. */
	if (part->next && model_steps(model, call) == 1 &&
	    call->kind == CALL_RENAME) {
		steps.count = 1;
		steps.saving.by = MIN(steps.saving.by, part->next->saving.by);
		g_array_append_val(all, steps);
		return;
	}
	for (; part; part = part->next) {
		const struct part *next = part->next;
		uint64_t end;

		if (next && next->saving.by == part->saving.by &&
		    next->saving.dropped_by == part->saving.dropped_by)
			continue;
		end = next ? model_steps_before(model, call, part->of_size,
						part->until) :
			     model_steps(model, call);
		steps.count = end - steps.first;
		steps.saving = part->saving;
		if (steps.count)
			g_array_append_val(all, steps);
		steps.first = end;
	}
}

GArray *find_saved_steps(const struct model *model, const struct trace *trace)
{
	GArray *all = g_array_new(false, false, sizeof(struct saved_steps));
	struct search search;

	search_run(&search, trace);
	for (size_t i = 0; i < trace->nr_calls; i++)
		if (call_changes(&trace->calls[i]))
			add_steps(all, model, &trace->calls[i],
				  &search.parts[i]);
	search_free(&search);
	return all;
}
