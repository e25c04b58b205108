// SPDX-License-Identifier: GPL-2.0-only
/* Goes through a trace forwards to bind its names, and backwards to build a tree. */
#include "check/model/model.h"

#include <sys/stat.h>

#include "check/run/places.h"

#define GARBAGE 0xa5

/* What a call does to a name in a folder: @slot now leads to @node, or nowhere. */
struct binding {
	uint32_t slot; /* in the model's entries, plus one; or 0 */
	uint32_t node;
};

struct model {
	const struct tree *start;
	const struct trace *trace;
	uint64_t unit;
	bool whole_renames;
	char *garbage; /* a unit of it, or NULL */
	struct tree all; /* every node, and every name, as at the start */
	uint32_t *nodes; /* for each file of the trace */
	struct binding (*bindings)[2]; /* for each call */
};

/* While the trace is gone through. */
struct binder {
	struct model *model;
	GHashTable *slots; /* "FOLDER/NAME" to its slot */
	GArray *now; /* the node of each slot */
};

static uint32_t *node_in(struct binder *binder, uint32_t slot)
{
	return &g_array_index(binder->now, uint32_t, slot);
}

static uint32_t slot_of(struct binder *binder, uint32_t folder,
			const char *name)
{
	struct tree *all = &binder->model->all;
	char *key = g_strdup_printf("%u/%s", folder, name);
	uint32_t slot =
		GPOINTER_TO_UINT(g_hash_table_lookup(binder->slots, key));

	if (slot) {
		free(key);
		return slot;
	}
	*ARRAY_PUSH(&all->entries, &all->nr_entries) =
		(struct entry){ folder, 0, g_intern_string(name) };
	g_hash_table_insert(binder->slots, key,
			    GUINT_TO_POINTER(all->nr_entries));
	g_array_set_size(binder->now, all->nr_entries + 1);
	return all->nr_entries;
}

/* Returns 0 if a folder on the way is missing. */
static uint32_t slot_at(struct binder *binder, const char *path)
{
	g_autofree char *place = path ? place_of(path) : NULL;
	g_auto(GStrv) names = g_strsplit(place ?: "", "/", 0);
	uint32_t folder = TREE_ROOT, slot = 0;

	for (char **name = names; *name; name++) {
		if (!folder)
			return 0;
		slot = slot_of(binder, folder, *name);
		folder = *node_in(binder, slot);
	}
	return slot;
}

/* A file of the starting tree is found by its name when it is first used. */
static uint32_t find_node(struct binder *binder, uint32_t file,
			  const char *path)
{
	uint32_t *node = &binder->model->nodes[file];
	g_autofree char *place = file && !*node && path ? place_of(path) : NULL;

	if (place)
		*node = *place ? *node_in(binder, slot_at(binder, path)) :
				 TREE_ROOT;
	return *node;
}

static void create_node(struct model *model, const struct call *call)
{
	struct node *node = ARRAY_PUSH(&model->all.nodes, &model->all.nr_nodes);

	*node = (struct node){ .mode = call->mode,
			       .uid = call->uid,
			       .gid = call->gid,
			       .mtime_ns = call->mtime_ns,
			       .xattrs = call->xattrs };
	if (S_ISLNK(call->mode) && call->old_path) {
		node->size = strlen(call->old_path);
		*ARRAY_PUSH(&node->pieces, &node->nr_pieces) =
			(struct piece){ 0, node->size, call->old_path };
	}
	model->nodes[call->file] = model->all.nr_nodes - 1;
}

static void bind(struct binder *binder, const struct call *call,
		 struct binding bindings[2])
{
	bool moves = call->kind == CALL_RENAME || call->kind == CALL_LINK;
	uint32_t node, replaced;

	if (call->kind == CALL_CREATE && !call->error)
		create_node(binder->model, call);
	node = find_node(binder, call->file,
			 moves ? call->old_path : call->path);
	if (!call_changes_name(call))
		return;
	replaced = find_node(binder, call->replaced, call->path);
	bindings[0].slot = slot_at(binder, call->path);
	bindings[0].node = call->kind == CALL_UNLINK ? 0 : node;
	if (call->kind == CALL_RENAME) {
		bindings[1].slot = slot_at(binder, call->old_path);
		bindings[1].node = call->flags & CALL_EXCHANGE ? replaced : 0;
	}
	for (int i = 0; i < 2; i++)
		if (bindings[i].slot)
			*node_in(binder, bindings[i].slot) = bindings[i].node;
}

static void copy_node(struct node *to, const struct node *from)
{
	*to = *from;
	to->pieces = NULL;
	to->nr_pieces = 0;
	for (size_t i = 0; i < from->nr_pieces; i++)
		*ARRAY_PUSH(&to->pieces, &to->nr_pieces) = from->pieces[i];
}

/* In the order of their bits. */
static const char *const model_option_names[] = { "garbage", "whole-renames",
						  NULL };

unsigned int model_options(const char *list)
{
	g_auto(GStrv) names = g_strsplit(list ?: "", ",", 0);
	unsigned int options = 0;

	for (size_t i = 0; model_option_names[i]; i++)
		if (g_strv_contains((const char **)names,
				    model_option_names[i]))
			options |= 1U << i;
	return options;
}

bool model_knows_options(const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, ",", 0);

	for (char **name = names; *name; name++)
		if (!g_strv_contains(model_option_names, *name))
			return false;
	return *names;
}

struct model *model_new(const struct tree *start, const struct trace *trace,
			uint64_t unit, unsigned int options)
{
	struct model *model = g_new0(struct model, 1);
	g_autoptr(GHashTable) slots =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) now = g_array_new(false, true, sizeof(uint32_t));
	struct binder binder = { model, slots, g_array_set_size(now, 1) };

	*model = (struct model){ .start = start, .trace = trace, .unit = unit };
	model->whole_renames = options & MODEL_WHOLE_RENAMES;
	model->garbage = options & MODEL_GARBAGE ?
				 memset(g_malloc(unit), GARBAGE, unit) :
				 NULL;
	model->nodes = g_new0(uint32_t, trace->nr_files);
	model->bindings =
		g_malloc0_n(trace->nr_calls + 1, sizeof(*model->bindings));
	for (size_t i = 0; i < start->nr_nodes; i++)
		copy_node(ARRAY_PUSH(&model->all.nodes, &model->all.nr_nodes),
			  &start->nodes[i]);
	for_each(entry, start->entries, start->nr_entries) {
		uint32_t slot = slot_of(&binder, entry->folder, entry->name);

		model->all.entries[slot - 1].node = entry->node;
		*node_in(&binder, slot) = entry->node;
	}
	for (size_t i = 0; i < trace->nr_calls; i++)
		bind(&binder, &trace->calls[i], model->bindings[i]);
	return model;
}

void model_free(struct model *model)
{
	if (!model)
		return;
	tree_free(&model->all);
	free(model->bindings);
	free(model->garbage);
	g_free(model->nodes);
	g_free(model);
}

uint32_t model_node(const struct model *model, uint32_t file)
{
	return model->nodes[file];
}

bool *model_find_named(const struct model *model,
		       bool (*test)(const char *name))
{
	const struct entry *entries = model->all.entries;
	bool *nodes = g_new0(bool, model->all.nr_nodes);

	for_each(entry, entries, model->all.nr_entries)
		nodes[entry->node] |= entry->node && test(entry->name);
	for (size_t i = 0; i < model->trace->nr_calls; i++)
		for_each(binding, model->bindings[i], 2)
			nodes[binding->node] |=
				binding->slot &&
				test(entries[binding->slot - 1].name);
	return nodes;
}

static uint64_t units_between(const struct model *model, uint64_t from,
			      uint64_t until)
{
	return from < until ?
		       (until - 1) / model->unit - from / model->unit + 1 :
		       0;
}

uint64_t model_data_steps(const struct model *model, const struct call *call)
{
	return call->kind == CALL_WRITE ?
		       units_between(model, call->offset,
				     call->offset + call->length) :
		       0;
}

/* Past a hole, the size may stop at the end of the unit that was the last. */
static bool stops_at_hole(const struct model *model, const struct call *call)
{
	return call->length && call->old_size % model->unit &&
	       call->old_size / model->unit < call->offset / model->unit;
}

/* Others may have grown the file meanwhile, so go by the write's own end. */
static uint64_t size_steps(const struct model *model, const struct call *call)
{
	return stops_at_hole(model, call) +
	       units_between(model, MAX(call->old_size, call->offset),
			     call->offset + call->length);
}

/* The size after the first @steps of those. */
static uint64_t size_after(const struct model *model, const struct call *call,
			   uint64_t steps)
{
	uint64_t unit = model->unit, hole = stops_at_hole(model, call);
	uint64_t start = MAX(call->old_size, call->offset) / unit;

	if (steps <= hole)
		return steps ? (call->old_size / unit + 1) * unit :
			       call->old_size;
	return MIN(call->offset + call->length, (start + steps - hole) * unit);
}

uint64_t model_steps_before(const struct model *model, const struct call *call,
			    bool of_size, uint64_t offset)
{
	if (call->kind != CALL_WRITE)
		return 1;
	if (!of_size)
		return units_between(model, call->offset, offset);
	return model_data_steps(model, call) + stops_at_hole(model, call) +
	       units_between(model, MAX(call->old_size, call->offset), offset);
}

/* A folder cannot have two names. */
static bool may_leave_both_names(const struct model *model,
				 const struct call *call)
{
	return call->kind == CALL_RENAME && !call->error &&
	       !model->whole_renames && !S_ISDIR(call->mode) &&
	       !(call->flags & CALL_EXCHANGE);
}

uint64_t model_steps(const struct model *model, const struct call *call)
{
	if (call->kind == CALL_WRITE)
		return model_data_steps(model, call) + size_steps(model, call);
	if (call->kind == CALL_RESIZE)
		return 1 + (call->size < call->old_size &&
			    call->size % model->unit);
	return call_changes(call) + may_leave_both_names(model, call);
}

/* What the calls after the one at hand have decided about a node. */
struct fate {
	uint64_t limit; /* a truncation cuts earlier data off here */
	uint64_t reach; /* the end of the last unit that they keep */
	uint64_t grown; /* the size that their writes give */
	uint64_t promised; /* the size that their synchronous writes need */
	bool sized, resized, timed, owned;
	bool emptied; /* it is a folder that they remove */
	bool named; /* they save a name for it */
	bool alive; /* it has a name if nothing is lost */
	bool overtaken; /* they take its old name, and lose the new one */
};

struct builder {
	const struct model *model;
	struct tree *tree;
	const struct lost_steps *lost;
	size_t nr_lost; /* of this call and earlier ones */
	size_t position;
	struct fate *survival;
	bool *bound, *changed; /* for each slot: by a kept step, and by any */
	const bool *moved; /* for each node: none of its renames is overtaken */
	GHashTable *units; /* that a later step has saved */
};

static bool is_lost(const struct builder *builder, uint64_t step)
{
	for (size_t i = builder->nr_lost;
	     i && builder->lost[i - 1].call == builder->position; i--)
		if (step - builder->lost[i - 1].first <
		    builder->lost[i - 1].count)
			return true;
	return false;
}

/* The list is backwards until the end. Pieces that adjoin are joined. */
static void add_piece(struct builder *builder, uint32_t number,
		      struct piece piece)
{
	struct node *node = &builder->tree->nodes[number];
	struct piece *last =
		node->nr_pieces ? &node->pieces[node->nr_pieces - 1] : NULL;
	uint64_t limit = builder->survival[number].limit;

	if (piece.offset >= limit)
		return;
	piece.length = MIN(piece.length, limit - piece.offset);
	if (last && piece.offset + piece.length == last->offset &&
	    (piece.bytes ? piece.bytes + piece.length : NULL) == last->bytes)
		*last = (struct piece){ piece.offset,
					piece.length + last->length,
					piece.bytes };
	else
		*ARRAY_PUSH(&node->pieces, &node->nr_pieces) = piece;
}

/* A unit is saved whole, with all that was written to it before. */
static bool saves_unit(struct builder *builder, uint32_t node, uint64_t offset,
		       uint64_t step)
{
	uint64_t unit = offset / builder->model->unit;
	void *key = GSIZE_TO_POINTER((uint64_t)node << 36 ^ unit);
	struct fate *fate = &builder->survival[node];

	if (is_lost(builder, step))
		return g_hash_table_contains(builder->units, key);
	if (builder->nr_lost)
		g_hash_table_add(builder->units, key);
	fate->reach = MAX(fate->reach, (unit + 1) * builder->model->unit);
	return true;
}

static bool build_data(struct builder *builder, const struct call *call,
		       uint32_t node)
{
	const struct model *model = builder->model;
	uint64_t until = call->offset + call->length, unit = model->unit;
	bool any = false;

	for (uint64_t step = model_data_steps(model, call); step--;) {
		uint64_t from = MAX(call->offset, (until - 1) / unit * unit);
		struct piece piece = { from, until - from, NULL };

		if (saves_unit(builder, node, from, step)) {
			if (call->flags & CALL_HAS_BYTES)
				piece.bytes = model->trace->bytes +
					      call->bytes +
					      (from - call->offset);
			add_piece(builder, node, piece);
			any = true;
		} else if (model->garbage && from >= call->old_size) {
			piece.bytes = model->garbage;
			add_piece(builder, node, piece);
		}
		until = from;
	}
	return any;
}

static bool build_write(struct builder *builder, const struct call *call,
			uint32_t node)
{
	const struct model *model = builder->model;
	uint64_t first = model_data_steps(model, call);
	struct fate *fate = &builder->survival[node];
	bool any = build_data(builder, call, node);

	for (uint64_t step = size_steps(model, call); step--;) {
		bool lost = !fate->sized && is_lost(builder, first + step);
		uint64_t size = size_after(model, call, step + 1);

		if (lost && size_after(model, call, step) >= fate->promised)
			continue;
		/* A synchronous write into a hole needs it only up to its own last unit. */
		if (lost)
			size = MIN(size,
				   units_between(model, 0, fate->promised) *
					   model->unit);
		if (!fate->resized)
			fate->grown = MAX(fate->grown, size);
		fate->sized = true;
		return true;
	}
	if (any && (call->flags & CALL_DURABLE) && !size_steps(model, call))
		fate->promised =
			MAX(fate->promised, call->offset + call->length);
	return any;
}

static bool build_resize(struct builder *builder, const struct call *call,
			 uint32_t node)
{
	struct fate *fate = &builder->survival[node];
	uint64_t unit = builder->model->unit;
	bool shrinks = call->size < call->old_size;
	bool has_tail = model_steps(builder->model, call) > 1;
	/* On XFS, a tail that was not zeroed shows again if the file grows. */
	bool tail_stays = has_tail && !saves_unit(builder, node, call->size, 1);

	if (has_tail && !tail_stays)
		add_piece(builder, node,
			  (struct piece){ call->size, unit - call->size % unit,
					  NULL });
	/* The last unit is written in place, but one that was freed is not. */
	if (is_lost(builder, 0) && !fate->sized &&
	    call->old_size >= fate->promised &&
	    !(shrinks && fate->reach >= call->size + unit))
		return false;
	if (!fate->resized)
		builder->tree->nodes[node].size = call->size;
	fate->limit = MIN(fate->limit,
			  tail_stays ? call->size + unit - call->size % unit :
				       call->size);
	fate->sized = true;
	fate->resized = true;
	return true;
}

static bool is_needed(const struct builder *builder, uint32_t slot)
{
	const struct entry *entries = builder->model->all.entries;

	return slot && (builder->bound[slot] ||
			builder->survival[entries[slot - 1].folder].emptied);
}

/* Which of the two steps of a rename are kept, or of the one of another call. */
static void keep_name_steps(struct builder *builder, const struct call *call,
			    bool kept[2])
{
	const struct model *model = builder->model;
	const struct binding *bindings = model->bindings[builder->position];
	uint32_t node = model->nodes[call->file], old = bindings[1].slot;
	bool splits = may_leave_both_names(model, call);
	bool loose =
		splits && old && !builder->moved[node] &&
		!builder->survival[model->all.entries[old - 1].folder].emptied;
	struct fate *fate = &builder->survival[node];

	kept[0] = !is_lost(builder, 0);
	kept[1] = !is_lost(builder, splits);
	fate->named |= call->kind != CALL_UNLINK && (kept[0] || kept[1]);
	if (!loose)
		kept[1] |= is_needed(builder, old);
	if (!loose || !builder->changed[bindings[0].slot])
		kept[0] |= kept[1];
	fate->overtaken |= !kept[0] && (kept[1] || is_needed(builder, old));
	kept[0] |= is_needed(builder, bindings[0].slot);
	kept[1] |= kept[0] && !splits;
}

static void build_name(struct builder *builder, const struct call *call)
{
	const struct model *model = builder->model;
	const struct binding *bindings = model->bindings[builder->position];
	bool kept[2];

	keep_name_steps(builder, call, kept);
	if (kept[0] && call->kind == CALL_UNLINK)
		builder->survival[model->nodes[call->file]].emptied = true;
	else if (kept[0] && call->kind == CALL_RENAME &&
		 !(call->flags & CALL_EXCHANGE))
		builder->survival[model->nodes[call->replaced]].emptied = true;
	for (int i = 0; i < 2; i++) {
		uint32_t slot = bindings[i].slot;

		if (!slot)
			continue;
		builder->survival[bindings[i].node].alive |=
			!builder->changed[slot];
		builder->changed[slot] = true;
		if (kept[i] && !builder->bound[slot])
			builder->tree->entries[slot - 1].node =
				bindings[i].node;
		builder->bound[slot] |= kept[i];
	}
}

/* An inode is saved whole with its size, but need not be for a size that comes back. */
static bool is_saved_with_size(const struct fate *fate, const struct node *node,
			       const struct call *call)
{
	return fate->sized &&
	       !(fate->resized && !fate->grown && node->size == call->size);
}

static void build_call(struct builder *builder, const struct call *call)
{
	uint32_t number = builder->model->nodes[call->file];
	struct node *node = &builder->tree->nodes[number];
	struct fate *fate = &builder->survival[number];
	bool kept;

	if (call_changes_name(call)) {
		build_name(builder, call);
		return;
	}
	if (call->kind == CALL_WRITE)
		kept = build_write(builder, call, number);
	else if (call->kind == CALL_RESIZE)
		kept = build_resize(builder, call, number);
	else
		kept = !is_lost(builder, 0) ||
		       is_saved_with_size(fate, node, call);
	if (kept && !fate->timed)
		node->mtime_ns = call->mtime_ns;
	fate->timed |= kept;
	if (kept && call->kind == CALL_ATTRIBUTES && !fate->owned) {
		node->mode = call->mode;
		node->uid = call->uid;
		node->gid = call->gid;
		node->xattrs = call->xattrs;
		fate->owned = true;
	}
}

static void finish_node(struct builder *builder, uint32_t number)
{
	const struct node *first = &builder->model->all.nodes[number];
	struct node *node = &builder->tree->nodes[number];

	node->size = MAX(node->size, builder->survival[number].grown);
	if (MIN(node->size, builder->survival[number].limit) < first->size) {
		node->nr_start = 0;
		node->start_hash = 0;
	}
	for (size_t i = first->nr_pieces; i--;)
		add_piece(builder, number, first->pieces[i]);
	for (size_t i = 0; i < node->nr_pieces / 2; i++) {
		struct piece piece = node->pieces[i];

		node->pieces[i] = node->pieces[node->nr_pieces - 1 - i];
		node->pieces[node->nr_pieces - 1 - i] = piece;
	}
}

/* Returns false if that drops a file, which it then adds to @moved. */
static bool build(const struct model *model, size_t position,
		  const struct lost_steps *lost, size_t nr_lost, bool *moved,
		  struct tree *tree)
{
	const struct tree *all = &model->all;
	g_autofree struct fate *survival = g_new0(struct fate, all->nr_nodes);
	g_autofree bool *bound = g_new0(bool, all->nr_entries + 1);
	g_autofree bool *changed = g_new0(bool, all->nr_entries + 1);
	g_autoptr(GHashTable) units = g_hash_table_new(NULL, NULL);
	struct builder builder = { model,    tree,  lost,    nr_lost, 0,
				   survival, bound, changed, moved,   units };
	bool sound = true;
	size_t kept = 0;

	*tree = (struct tree){
		.nodes = g_memdup2(all->nodes,
				   all->nr_nodes * sizeof(*all->nodes)),
		.nr_nodes = all->nr_nodes,
		.entries = g_memdup2(all->entries,
				     all->nr_entries * sizeof(*all->entries)),
	};
	for (size_t i = 0; i < tree->nr_nodes; i++) {
		tree->nodes[i].pieces = NULL;
		tree->nodes[i].nr_pieces = 0;
		survival[i].limit = UINT64_MAX;
	}
	for (size_t i = MIN(position, model->trace->nr_calls); i--;) {
		builder.position = i;
		while (builder.nr_lost && lost[builder.nr_lost - 1].call > i)
			builder.nr_lost--;
		if (call_changes(&model->trace->calls[i]))
			build_call(&builder, &model->trace->calls[i]);
	}
	for (size_t i = 0; i < tree->nr_nodes; i++)
		finish_node(&builder, i);
	for (size_t i = 0; i < all->nr_entries; i++)
		if (tree->entries[i].node)
			tree->entries[kept++] = tree->entries[i];
	tree->nr_entries = kept;
	for (size_t i = 0; i < kept; i++)
		survival[tree->entries[i].node].overtaken = false;
	for (size_t i = 0; i < tree->nr_nodes; i++) {
		if (survival[i].overtaken && survival[i].alive && !moved[i] &&
		    (survival[i].named || i < model->start->nr_nodes)) {
			moved[i] = true;
			sound = false;
		}
	}
	return sound;
}

void model_build(const struct model *model, size_t position,
		 const struct lost_steps *lost, size_t nr_lost,
		 struct tree *tree)
{
	g_autofree bool *moved = g_new0(bool, model->all.nr_nodes);

	while (!build(model, position, lost, nr_lost, moved, tree))
		tree_free(tree);
}
