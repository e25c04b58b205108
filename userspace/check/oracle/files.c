// SPDX-License-Identifier: GPL-2.0-only
/* A state must leave the user the old data or the new: the files before or after. */
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "check/model/digest.h"
#include "check/oracle/oracle.h"
#include "check/recording.h"
#include "check/run/names.h"
#include "check/run/workdir.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/units.h"

#define SHOWN_FILES 5

#define EXTENDS (1U << 0) /* the new content starts with the old */
#define VARIES (1U << 1) /* only its size says whether it is the new */
#define OPTIONAL (1U << 2) /* its very name varies */
#define IN_PLACE (1U << 3) /* it was overwritten after a side file was synced */

/* What one path holds before and after. */
struct versions {
	struct content old, new;
	uint64_t flags;
	/* A file that only the old has is replaced by the new ones of its batch. */
	uint64_t batch;
};

/* Whether only the new will do, the paths, and their struct versions. */
#define EXPECTATION "(baaya(tttttttt))"

static GHashTable *listing_at(struct recording *recording, size_t position)
{
	GHashTable *listing;

	recording_show(recording, position);
	listing = digest_listing();
	workdir_uncover();
	return listing;
}

static void learn(struct oracle *oracle)
{
	oracle->old = listing_at(oracle->clean, 0);
	oracle->new = listing_at(oracle->clean, SIZE_MAX);
	oracle->varying =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool compare(struct oracle *oracle, struct recording *other,
		    const struct state *state)
{
	g_autoptr(GHashTable) listing = listing_at(other, SIZE_MAX);
	unsigned int known = g_hash_table_size(oracle->varying);
	const struct content *content, *found;
	GHashTableIter all;
	char *path;

	g_hash_table_iter_init(&all, oracle->new);
	while (g_hash_table_iter_next(&all, (void **)&path,
				      (void **)&content)) {
		found = g_hash_table_lookup(listing, path);
		if (found && content_equal(found, content))
			continue;
		g_hash_table_insert(oracle->varying, xstrdup(path),
				    GUINT_TO_POINTER(found ? VARIES :
							     OPTIONAL));
		if (g_hash_table_size(oracle->varying) <= SHOWN_FILES)
			report_note(
				oracle->report,
				"%s differs between runs without faults, so a run with a fault was not compared with it byte for byte",
				found ? path : name_pattern(path));
	}
	return g_hash_table_size(oracle->varying) > known;
}

/* While an expectation is made. */
struct table {
	GPtrArray *paths;
	GArray *versions;
	GHashTable *rows; /* from a path to its index, plus one */
};

static struct versions *find_row(const struct table *table, const char *path)
{
	size_t row = path ? GPOINTER_TO_SIZE(
				    g_hash_table_lookup(table->rows, path)) :
			    0;

	return row ? &g_array_index(table->versions, struct versions, row - 1) :
		     NULL;
}

static void add_rows(struct table *table, GHashTable *listing, bool new)
{
	g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(listing),
					     (GCompareFunc)strcmp);

	for (const GList *link = paths; link; link = link->next) {
		const struct content *content =
			g_hash_table_lookup(listing, link->data);
		struct versions *row;

		if (content->type != S_IFREG && content->type != S_IFLNK)
			continue;
		if (!find_row(table, link->data)) {
			g_ptr_array_add(table->paths, link->data);
			g_array_set_size(table->versions, table->paths->len);
			g_hash_table_insert(
				table->rows, link->data,
				GSIZE_TO_POINTER(table->paths->len));
		}
		row = find_row(table, link->data);
		*(new ? &row->new : &row->old) = *content;
	}
}

/* A batch is the files that were made, and then those that were removed. */
static void find_batches(const struct table *table, const struct trace *trace)
{
	uint64_t batch = 0;
	bool removing = true;

	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];
		const char *paths[] = { call->path, call->old_path };

		for (int j = 0; j < 2 && call_changes_name(call); j++) {
			struct versions *row = find_row(table, paths[j]);
			bool made = row && !row->old.type;

			if (!row || (row->old.type && row->new.type) ||
			    (j && call->kind != CALL_RENAME))
				continue;
			batch += made && removing;
			removing = !made;
			row->batch = batch;
		}
	}
}

/* A journal is synced, and then the file that it protects is written in place. */
static void find_journals(const struct table *table, const struct trace *trace)
{
	g_autofree bool *written = g_new0(bool, trace->nr_files);
	uint32_t synced[2] = {};

	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];
		struct versions *row = find_row(table, call->path);

		if (call->kind == CALL_WRITE) {
			written[call->file] = true;
			if (row && !trace->files[call->file].created &&
			    synced[synced[0] == call->file])
				row->flags |= IN_PLACE;
		}
		if (call_syncs(call) && written[call->file] &&
		    synced[0] != call->file) {
			synced[1] = synced[0];
			synced[0] = call->file;
		}
	}
}

static GVariant *make_expectation(const struct oracle *oracle,
				  struct recording *recording, bool borrowed,
				  bool only_new)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GArray)
		rows = g_array_new(false, true, sizeof(struct versions));
	g_autoptr(GHashTable) index = g_hash_table_new(g_str_hash, g_str_equal);
	struct table table = { paths, rows, index };
	g_autoptr(GHashTable) new = NULL;

	recording_show(recording, SIZE_MAX);
	new = digest_listing();
	add_rows(&table, oracle->old, false);
	add_rows(&table, new, true);
	for (size_t i = 0; i < paths->len; i++) {
		struct versions *row = &g_array_index(rows, struct versions, i);
		struct content start;

		if (borrowed)
			row->flags = GPOINTER_TO_UINT(g_hash_table_lookup(
				oracle->varying, paths->pdata[i]));
		if (row->old.type != S_IFREG || row->new.size <= row->old.size)
			continue;
		start = digest_content(paths->pdata[i], row->old.size);
		row->flags |= content_equal(&start, &row->old) ? EXTENDS : 0;
	}
	workdir_uncover();
	find_batches(&table, &recording->trace);
	find_journals(&table, &recording->trace);
	return g_variant_ref_sink(g_variant_new(
		"(b@aay@a(tttttttt))", only_new,
		g_variant_new_bytestring_array(
			(const char *const *)paths->pdata, paths->len),
		g_variant_new_fixed_array(G_VARIANT_TYPE("(tttttttt)"),
					  rows->data, rows->len,
					  sizeof(struct versions))));
}

/* A run that met a fault, or was stopped, borrows the result of the clean run. */
static GVariant *expect(struct oracle *oracle, const struct state *state)
{
	struct recording *recording = state->recording;
	bool borrowed = recording->faulted ||
			!phase_succeeded(&recording->run) ||
			recording_gap(recording);
	bool only_new = demands_result(state, state_is_finished(state));
	size_t key = g_hash_table_size(oracle->varying) << 2 | borrowed << 1 |
		     only_new;
	GHashTable *cache;

	if (borrowed)
		recording = oracle->clean;
	cache = expectations_of(recording);
	if (!g_hash_table_contains(cache, GSIZE_TO_POINTER(key)))
		g_hash_table_insert(cache, GSIZE_TO_POINTER(key),
				    make_expectation(oracle, recording,
						     borrowed, only_new));
	return g_variant_ref(g_hash_table_lookup(cache, GSIZE_TO_POINTER(key)));
}

/* While a state is tested. */
struct trial {
	GHashTable *found;
	const char **paths;
	const struct versions *rows;
	size_t count;
	GHashTable
		*holders; /* from the hash of a content to a path that has it */
	GHashTable *
		unfinished; /* from a batch to a new file that is not complete */
	struct ruling *ruling;
	size_t wrong;
};

static struct content found_at(const struct trial *trial, size_t row)
{
	const struct content *content =
		g_hash_table_lookup(trial->found, trial->paths[row]);

	return content && content->type != S_IFDIR ? *content :
						     (struct content){};
}

static bool is_new(const struct trial *trial, size_t index)
{
	const struct versions *row = &trial->rows[index];
	struct content found = found_at(trial, index);

	if (row->flags & VARIES)
		return found.type == row->new.type &&
		       4 * found.size >= 3 * row->new.size;
	return (row->flags & OPTIONAL) || content_equal(&found, &row->new);
}

static bool has_old(const struct trial *trial, size_t index)
{
	const struct versions *row = &trial->rows[index];
	struct content found = found_at(trial, index);

	if ((row->flags & EXTENDS) && found.size > row->old.size)
		found = digest_content(trial->paths[index], row->old.size);
	return content_equal(&found, &row->old);
}

static void *content_key(const struct content *content)
{
	return GSIZE_TO_POINTER(content->hash ^ content->size * 31);
}

/* Prefers a file whose place that is, since the command may only have moved it. */
static void find_holders(struct trial *trial)
{
	const struct content *content;
	GHashTableIter all;
	char *path;

	g_hash_table_iter_init(&all, trial->found);
	while (g_hash_table_iter_next(&all, (void **)&path, (void **)&content))
		if (content->size)
			g_hash_table_insert(trial->holders,
					    content_key(content), path);
	for (size_t i = 0; i < trial->count; i++) {
		const struct versions *row = &trial->rows[i];

		if (row->new.type && !content_equal(&row->old, &row->new) &&
		    is_new(trial, i))
			g_hash_table_insert(trial->holders,
					    content_key(&row->new), "");
		else if (!row->old.type)
			g_hash_table_insert(trial->unfinished,
					    GSIZE_TO_POINTER(row->batch),
					    (char *)trial->paths[i]);
	}
}

static void put_content(GString *text, const char *start,
			struct content content)
{
	g_string_append_printf(text, "%s%s", start,
			       content.type ? format_size(content.size).text :
					      "absent");
}

static void reject(struct trial *trial, size_t index, enum outcome outcome,
		   const char *why)
{
	const struct versions *row = &trial->rows[index];
	struct ruling *ruling = trial->ruling;
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *name = text_line(trial->paths[index]);

	if (!ruling->outcome || outcome < ruling->outcome) {
		ruling->outcome = outcome;
		ruling->path = g_intern_string(trial->paths[index]);
	}
	g_string_printf(text, "%s %s", name, why);
	put_content(text, " (now ", found_at(trial, index));
	put_content(text, ", old ", row->old);
	put_content(text, ", new ", row->new);
	g_string_append(text, ")\n");
	if (trial->wrong++ < SHOWN_FILES)
		output_add(&ruling->result.output, text->str, text->len);
}

/* Returns why the old data is lost; NULL if it is not, or has been replaced. */
static char *find_loss(const struct trial *trial, size_t index)
{
	const struct versions *row = &trial->rows[index];
	const char *other;

	if (!row->old.type || has_old(trial, index))
		return NULL;
	if (row->new.type)
		return is_new(trial, index) ?
			       NULL :
			       xstrdup("holds neither the old content nor the new");
	other = g_hash_table_lookup(trial->unfinished,
				    GSIZE_TO_POINTER(row->batch ?: 1));
	return other && row->old.size ?
		       xasprintf("is gone or changed, and %s is not complete",
				 other) :
		       NULL;
}

static void test_file(struct trial *trial, size_t index, bool only_new)
{
	const struct versions *row = &trial->rows[index];
	const char *holder =
		g_hash_table_lookup(trial->holders, content_key(&row->old));
	enum outcome worst = row->flags & IN_PLACE ? OUTCOME_UNDECIDED :
						     OUTCOME_DATA_LOSS;
	g_autofree char *loss = find_loss(trial, index), *with_copy = NULL;

	if (loss && holder && *holder) {
		with_copy =
			xasprintf("%s; its old content is in %s", loss, holder);
		reject(trial, index, OUTCOME_NEEDS_REPAIR, with_copy);
	} else if (loss && !(holder && !row->new.type)) {
		reject(trial, index, worst, loss);
	} else if (only_new && !is_new(trial, index)) {
		reject(trial, index, worst,
		       "is not as the command leaves it, though the command succeeded");
	}
}

static void test(const struct source *source, GVariant *expectation,
		 struct ruling *ruling)
{
	g_autoptr(GHashTable) found = digest_listing();
	g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) unfinished = g_hash_table_new(NULL, NULL);
	struct trial trial = { .found = found,
			       .holders = holders,
			       .unfinished = unfinished,
			       .ruling = ruling };
	g_autoptr(GVariant) rows = NULL;
	g_autofree const char **paths = NULL;
	g_autofree char *more = NULL;
	gboolean only_new;

	*ruling = (struct ruling){};
	g_variant_get(expectation, "(b^a&ay@a(tttttttt))", &only_new, &paths,
		      &rows);
	trial.paths = paths;
	trial.rows = g_variant_get_fixed_array(rows, &trial.count,
					       sizeof(*trial.rows));
	trial.count = MIN(trial.count, g_strv_length((char **)paths));
	find_holders(&trial);
	for (size_t i = 0; i < trial.count; i++)
		test_file(&trial, i, only_new);
	ruling->result.status = W_EXITCODE(!!ruling->outcome, 0);
	if (trial.wrong <= SHOWN_FILES)
		return;
	more = xasprintf("and %zu more\n", trial.wrong - SHOWN_FILES);
	output_add(&ruling->result.output, more, strlen(more));
}

const struct oracle_ops files_oracle = { learn,	      compare, expect,
					 EXPECTATION, test,    NULL };
