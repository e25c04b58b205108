/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes up a run's history, one step at a time, for the check's unit tests. */
#ifndef TESTS_MADE_HISTORY_H
#define TESTS_MADE_HISTORY_H

#include <string.h>

#include "check/plan/history.h"
#include "util/alloc.h"

#define BLOCK ((uint64_t)FICKLE_BLOCK_SIZE)

/* A request that completes before the next is submitted. */
static inline struct fickle_log_entry *made_request(struct history *history,
						    unsigned int op)
{
	size_t index = history->nr_entries;
	struct fickle_log_entry *entry =
		ARRAY_PUSH(&history->entries, &history->nr_entries);

	entry->index = index;
	entry->submitted = 2 * index + 1;
	entry->completed = 2 * index + 2;
	entry->op = op;
	return entry;
}

/* With an @inode of 0 it is metadata. */
static inline struct fickle_log_entry *made_write(struct history *history,
						  uint64_t inode,
						  uint64_t block,
						  uint64_t blocks)
{
	struct fickle_log_entry *entry = made_request(history, FICKLE_OP_WRITE);

	entry->io = inode ? FICKLE_IO_FILE : FICKLE_IO_META;
	entry->ino = inode;
	entry->file_offset = block * BLOCK;
	entry->offset = (1000 * inode + block) * BLOCK;
	entry->length = blocks * BLOCK;
	entry->stored = entry->length;
	return entry;
}

static inline void made_output(struct history *history, const char *text)
{
	made_request(history, FICKLE_OP_MARK)->length = strlen(text);
	history_add_mark(history, history->nr_entries - 1, text, strlen(text));
}

static inline struct call *made_call(struct history *history,
				     enum call_kind kind, uint64_t inode,
				     uint64_t size, const char *path,
				     const char *old_path)
{
	const struct call call = {
		.position = history->nr_entries,
		.file.ino = inode,
		.size = size,
		.kind = kind,
		.flags = strcmp(path, ".") ? CALL_REGULAR : 0,
	};

	history_add_call(history, &call, path, old_path);
	return &history->calls[history->nr_calls - 1];
}

/* An fsync that writes the file's first block. */
static inline void made_fsync(struct history *history, uint64_t inode,
			      uint64_t size, const char *path)
{
	made_write(history, inode, 0, 1);
	made_request(history, FICKLE_OP_FLUSH);
	made_call(history, CALL_SYNC, inode, size, path, NULL);
}

#endif
