// SPDX-License-Identifier: GPL-2.0-only
/* Searches the states of the model for one that is like the state on the disk. */
#include "kernel/fs/judge.h"

#include <sys/stat.h>

/* A state with more unsaved steps on names than this is not judged. */
#define MAX_FREE_NAMES 10

struct judge {
	const struct moment *moment;
	const struct tree *state;
	GHashTable *paths; /* of the state */
	GArray *pending; /* of struct lost_steps, one step each */
	struct tree
		*versions; /* each keeps so many of those; built when needed */
	GHashTable *
		files; /* a node of the state and one of the model, to how they differ */
	unsigned int fewest; /* differences from any state so far */
	struct difference *nearest;
};

char *node_bytes(const struct node *node, uint64_t size)
{
	char *bytes = g_malloc0(size + 1);

	for_each(piece, node->pieces, node->nr_pieces)
		piece_lay(bytes, 0, MIN(size, node->size), *piece);
	return bytes;
}

static struct lost_steps *step_at(const struct judge *judge, size_t index)
{
	return (struct lost_steps *)judge->pending->data + index;
}

static const struct tree *version(struct judge *judge, size_t kept)
{
	struct tree *tree = &judge->versions[kept];

	if (!tree->nodes)
		model_build(judge->moment->model, judge->moment->begun,
			    step_at(judge, kept), judge->pending->len - kept,
			    tree);
	return tree;
}

/* Until a shift is saved, a later write goes to blocks that the disk has at other offsets. */
static bool may_be_misplaced(const struct judge *judge, uint32_t node,
			     char byte)
{
	const struct moment *moment = judge->moment;
	const struct call *calls = moment->trace->calls;
	size_t shift = moment->begun;

	for (size_t i = judge->pending->len; i--;) {
		const struct call *call = &calls[step_at(judge, i)->call];

		if (!g_strcmp0(call->name, SHIFT) &&
		    model_node(moment->model, call->file) == node)
			shift = call - calls;
	}
	for (size_t i = shift; i < moment->begun; i++)
		if (calls[i].kind == CALL_WRITE && !calls[i].name &&
		    calls[i].file == calls[shift].file &&
		    memchr(moment->trace->bytes + calls[i].bytes, byte,
			   calls[i].length))
			return true;
	return false;
}

/* Returns the offset of the first byte that no version has, or the size. */
static uint64_t first_wrong_byte(struct judge *judge, const struct node *found,
				 uint32_t node, const char *bytes)
{
	g_autofree bool *right = g_new0(bool, found->size + 1);
	uint64_t first = 0;

	for (size_t i = 0; i <= judge->pending->len && first < found->size;
	     i++) {
		g_autofree char *allowed = node_bytes(
			&version(judge, i)->nodes[node], found->size);

		if (!memcmp(bytes, allowed, found->size))
			return found->size;
		for (uint64_t at = first; at < found->size; at++)
			right[at] |= bytes[at] == allowed[at];
		while (right[first])
			first++;
	}
	while (first < found->size &&
	       (right[first] || may_be_misplaced(judge, node, bytes[first])))
		first++;
	return first;
}

/*
 * While a larger size is unsaved, ext4 and XFS move the saved size to
 * the end of whatever else they save of the file, which may be anywhere on the way.
 */
static bool allows_size(struct judge *judge, size_t kept, uint32_t node,
			uint64_t size)
{
	uint64_t end = version(judge, kept)->nodes[node].size;

	return size == end ||
	       (kept && size < end &&
		size > version(judge, kept - 1)->nodes[node].size);
}

#define DIFFER(difference, kind, path, shown_by, fmt, ...)                     \
	({                                                                     \
		(difference)->what = kind;                                     \
		snprintf((difference)->text, sizeof((difference)->text),       \
			 "%s " fmt, path, ##__VA_ARGS__);                      \
		snprintf((difference)->command, sizeof((difference)->command), \
			 "%s %s", shown_by, path);                             \
	})

static void compare_file(struct judge *judge, const char *path,
			 const struct node *found, uint32_t node,
			 struct difference *difference)
{
	const struct node *synced = &version(judge, 0)->nodes[node];
	bool sized = S_ISDIR(found->mode), same_mode = false,
	     same_xattrs = false;
	g_autofree char *bytes = NULL, *old = NULL;
	uint64_t at;

	for (size_t i = 0;
	     i <= judge->pending->len && !(sized && same_mode && same_xattrs);
	     i++) {
		sized |= allows_size(judge, i, node, found->size);
		same_mode |= version(judge, i)->nodes[node].mode == found->mode;
		same_xattrs |= version(judge, i)->nodes[node].xattrs ==
			       found->xattrs;
	}
	if (!same_mode) {
		DIFFER(difference, "mode", path, "ls -ld",
		       "has mode %o, not %o", found->mode, synced->mode);
		return;
	}
	if (!same_xattrs) {
		DIFFER(difference, "xattr", path, "getfattr -d", "has %s",
		       !found->xattrs ? "no extended attribute" :
		       synced->xattrs ? "another extended attribute" :
					"an extended attribute");
		return;
	}
	if (!sized) {
		DIFFER(difference, "size", path, "stat -c %s",
		       "has %" PRIu64 " bytes, not %" PRIu64, found->size,
		       synced->size);
		return;
	}
	bytes = node_bytes(found, found->size);
	at = first_wrong_byte(judge, found, node, bytes);
	if (at == found->size)
		return;
	old = node_bytes(synced, found->size);
	DIFFER(difference, "data", path, "od -Ad -tx1",
	       "has %02hhx at byte %" PRIu64 ", not %02hhx", bytes[at], at,
	       old[at]);
}

static uint32_t node_at(GHashTable *paths, const char *path)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(paths, path));
}

static void compare_path(struct judge *judge, GHashTable *paths,
			 const GList *earlier, const char *path,
			 struct difference *difference)
{
	uint32_t found = node_at(judge->paths, path),
		 node = node_at(paths, path);
	void *key = GSIZE_TO_POINTER((uint64_t)found << 16 | node);
	struct difference *known = g_hash_table_lookup(judge->files, key);

	if (!found || !node) {
		DIFFER(difference, "name", path, "ls -d", "%s",
		       found ? "exists" : "is missing");
		return;
	}
	for (; earlier; earlier = earlier->prev) {
		bool linked = node_at(judge->paths, earlier->data) == found;

		if (linked == (node_at(paths, earlier->data) == node))
			continue;
		DIFFER(difference, "name", path, "ls -iR . #",
		       "is %sthe same file as %s", linked ? "" : "not ",
		       (char *)earlier->data);
		return;
	}
	if (!known) {
		known = g_new0(struct difference, 1);
		compare_file(judge, path, &judge->state->nodes[found], node,
			     known);
		g_hash_table_insert(judge->files, key, known);
	}
	*difference = *known;
}

static GHashTable *paths_of(const struct tree *tree)
{
	GHashTable *paths = tree_paths(tree);

	g_hash_table_insert(paths, g_strdup("."), GUINT_TO_POINTER(TREE_ROOT));
	return paths;
}

/* Whether the state has the names of @tree, and under each an allowed file. */
static bool matches(struct judge *judge, const struct tree *tree)
{
	g_autoptr(GHashTable) paths = paths_of(tree);
	g_autoptr(GList) all =
		g_list_sort(g_list_concat(g_hash_table_get_keys(paths),
					  g_hash_table_get_keys(judge->paths)),
			    (GCompareFunc)strcmp);
	struct difference first = {};
	unsigned int count = 0;

	/* A path that both have comes twice. A wrong name weighs more than a wrong file. */
	for (const GList *path = all; path && count < judge->fewest;
	     path = path->next) {
		struct difference one = {};

		compare_path(judge, paths, path->prev, path->data, &one);
		if (one.what && !count)
			first = one;
		if (one.what)
			count += g_str_equal(one.what, "name") ? 3 : 1;
	}
	if (count < judge->fewest) {
		judge->fewest = count;
		*judge->nearest = first;
	}
	return !count;
}

static bool matches_any_names(struct judge *judge)
{
	const struct moment *moment = judge->moment;
	g_autofree struct lost_steps *lost =
		g_new(struct lost_steps, judge->pending->len + 1);
	g_autofree struct lost_steps *steps =
		g_new(struct lost_steps, judge->pending->len + 1);
	size_t count = 0;
	bool found = false;

	for (size_t i = 0; i < judge->pending->len; i++)
		if (call_changes_name(
			    &moment->trace->calls[step_at(judge, i)->call]))
			steps[count++] = *step_at(judge, i);
	if (count > MAX_FREE_NAMES)
		return true;
	for (size_t set = 0; set < 1UL << count && !found; set++) {
		size_t nr_lost = 0;
		struct tree tree;

		for (size_t i = 0; i < count; i++)
			if (set >> (count - 1 - i) & 1)
				lost[nr_lost++] = steps[i];
		model_build(moment->model, moment->begun, lost, nr_lost, &tree);
		found = matches(judge, &tree);
		tree_free(&tree);
	}
	return found;
}

static bool has_name(const struct call *call, uint32_t folder, const char *path)
{
	return call_changes_name(call) &&
	       ((call->folder == folder && g_str_equal(call->path, path)) ||
		(call->kind == CALL_RENAME && call->old_folder == folder &&
		 g_str_equal(call->old_path, path)));
}

/*
 * POSIX does not ask it, but on Linux the fsync of a file saves which names it has. That
 * says nothing of a name that is changed again, or of another file that once had it.
 */
static bool is_saved_with_file(const struct moment *moment, size_t position,
			       uint64_t step)
{
	const struct call *calls = moment->trace->calls,
			  *call = &calls[position];
	bool whole = model_steps(moment->model, call) == 1;

	/* XFS does not touch the inodes of an exchange. */
	if (!call_changes_name(call) || call->flags & CALL_EXCHANGE)
		return false;
	for (size_t i = 0; i < moment->ended; i++) {
		bool on_new = (whole || !step) &&
			      has_name(&calls[i], call->folder, call->path);
		bool on_old =
			(whole || step) && call->kind == CALL_RENAME &&
			has_name(&calls[i], call->old_folder, call->old_path);

		if (i > position ?
			    on_new || on_old :
			    (on_old || (on_new && call->kind == CALL_UNLINK)) &&
				    (calls[i].file != call->file ||
				     (i < position && calls[i].replaced)))
			return false;
		if (i > position && calls[i].kind == CALL_SYNC &&
		    calls[i].file == call->file && !calls[i].flags &&
		    !calls[i].length)
			return true;
	}
	return false;
}

bool state_is_allowed(const struct moment *moment, const struct tree *state,
		      struct difference *difference)
{
	g_autoptr(GArray) pending =
		g_array_sized_new(false, false, sizeof(struct lost_steps), 1);
	g_autoptr(GHashTable)
		files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) paths = paths_of(state);
	struct judge judge = { moment, state, paths,	pending,
			       NULL,   files, UINT_MAX, difference };
	bool allowed;

	for (size_t i = 0; moment->saved && i < moment->saved->len; i++) {
		struct saved_steps steps =
			g_array_index(moment->saved, struct saved_steps, i);

		if (steps.call >= moment->begun ||
		    (steps.saving.by < moment->ended &&
		     steps.call < moment->excused))
			continue;
		for (struct lost_steps one = { steps.call, steps.first, 1 };
		     steps.count--; one.first++)
			if (steps.call >= moment->excused ||
			    !is_saved_with_file(moment, steps.call, one.first))
				g_array_append_val(pending, one);
	}
	judge.versions = g_new0(struct tree, pending->len + 1);
	allowed = matches(&judge, version(&judge, 0)) ||
		  matches_any_names(&judge);
	for (size_t i = 0; i <= pending->len; i++)
		tree_free(&judge.versions[i]);
	g_free(judge.versions);
	return allowed;
}
