/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A starting tree and a trace, from which the tree at any moment follows. A call
 * is split into steps, the least that a filesystem may save by themselves:
 *
 *	a write		each unit of data, then the size at each unit that it adds
 *	a truncation	the size, then the zeroing of the rest of the last unit
 *	a rename	the new name of a file, then the removal of the old
 *	any other	one step
 *
 * Steps on one unit, one size or one name keep their order, and a folder is
 * removed only after all steps on its names. A size is saved with the inode, so
 * with the attributes that the file had by then. Btrfs saves the names that a file has
 * at the time, and not how it came by them. So a rename may be lost though its old name
 * is used again, and its new name if that changes again; but not if a file that had a
 * saved name, and should still have one, is left with none.
 */
#ifndef CHECK_MODEL_MODEL_H
#define CHECK_MODEL_MODEL_H

#include "check/model/tree.h"
#include "trace/trace.h"

/* Steps of one call that are not saved, unless a later step needs them. */
struct lost_steps {
	size_t call;
	uint64_t first, count;
};

#define MODEL_GARBAGE (1U << 0) /* a missing unit is not zeroes */
#define MODEL_WHOLE_RENAMES (1U << 1) /* a rename is one step */

/* The MODEL_* that a list of -o posix: names. It may be NULL. */
unsigned int model_options(const char *list);
bool model_knows_options(const char *list);

/* @start and @trace must outlast it. @options are MODEL_*. */
struct model *model_new(const struct tree *start, const struct trace *trace,
			uint64_t unit, unsigned int options);
void model_free(struct model *model);

/* How many steps the call has, and how many of those, the first, are data. */
uint64_t model_steps(const struct model *model, const struct call *call);
uint64_t model_data_steps(const struct model *model, const struct call *call);
/*
 * How many steps of a write begin before @offset: in its data, or in its sizes.
 * Of a rename or a truncation, how many give the new name or size.
 */
uint64_t model_steps_before(const struct model *model, const struct call *call,
			    bool of_size, uint64_t offset);

/*
 * The tree after the calls before @position, less the steps in @lost, which are
 * in the order of their calls. It points into the model's own tree and trace.
 */
void model_build(const struct model *model, size_t position,
		 const struct lost_steps *lost, size_t nr_lost,
		 struct tree *tree);

/* The node, in every tree that the model builds, of a file of the trace; or 0. */
uint32_t model_node(const struct model *model, uint32_t file);

/* A new flag for each node: whether a last name that it ever has passes @test. */
bool *model_find_named(const struct model *model,
		       bool (*test)(const char *name));

#endif
