/* SPDX-License-Identifier: GPL-2.0-only */
/* What one run did: its disk requests, its acknowledgements and its calls. */
#ifndef CHECK_PLAN_HISTORY_H
#define CHECK_PLAN_HISTORY_H

#include <linux/fickle.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/strlist.h"

struct file_id {
	uint64_t ino;
	uint64_t generation;
};

/* The numbers are stored in recordings. */
enum call_kind {
	CALL_CREATE = 0,
	CALL_OPEN = 1, /* for writing */
	CALL_TRUNCATE = 2, /* @size is the size before */
	CALL_RENAME = 3,
	CALL_LINK = 4,
	CALL_UNLINK = 5,
	CALL_SYNC = 6, /* or a write that reported an I/O error */
	CALL_SYNC_ALL = 7,
	CALL_EXISTS = 8, /* no call: the file was there when the run ended */
	NR_CALL_KINDS
};

#define CALL_REGULAR (1U << 0) /* a regular file */
#define CALL_SYNCHRONOUS (1U << 1) /* opened with O_SYNC or O_DSYNC */
#define CALL_READABLE (1U << 2) /* opened with O_RDWR: it may never write */

struct call {
	uint64_t position; /* how many log entries there were as it returned */
	struct file_id file;
	uint64_t size;
	uint64_t mtime_ns;
	uint64_t path; /* in the history's names; relative to the work folder */
	uint64_t old_path; /* of a rename */
	uint32_t kind;
	uint32_t flags;
	uint32_t error;
	uint32_t pad;
};

struct ack {
	size_t position; /* of the mark that ended the line */
	size_t end; /* in the text, after the newline */
};

/* The calls on one file: a stretch of the history's by_file. */
struct history_file {
	struct file_id id;
	size_t first, count;
};

/* Ways of writing that no system call shows. */
#define UNSEEN_MMAP (1U << 0)
#define UNSEEN_RING (1U << 1)

/* Starts zeroed. Call history_index() once it is complete. */
struct history {
	struct fickle_log_entry *entries;
	size_t nr_entries;
	char *text; /* the standard output of the run */
	size_t text_size, text_room;
	struct ack *acks;
	size_t nr_acks;
	struct call *calls;
	size_t nr_calls;
	char *names;
	size_t names_size, names_room;
	unsigned int unseen;

	size_t *by_file;
	struct history_file *files;
	size_t nr_files;
};

void history_free(struct history *history);

void history_add_mark(struct history *history, size_t position,
		      const char *text, size_t size);
/* @old_path may be NULL. */
void history_add_call(struct history *history, const struct call *call,
		      const char *path, const char *old_path);
void history_index(struct history *history);

/* How many whole lines had been written before log entry @position. */
size_t history_acks_before(const struct history *history, size_t position);
/* The bytes that the first @count lines take. */
size_t history_acks_size(const struct history *history, size_t count);
/* Line @index without its newline, as a new string. */
char *history_ack(const struct history *history, size_t index);

/* Whether the run did anything to its files after its first line. */
bool history_works_after_ack(const struct history *history);

static inline const char *call_path(const struct history *history,
				    const struct call *call)
{
	return history->names + call->path;
}

static inline const struct call *file_call(const struct history *history,
					   const struct history_file *file,
					   size_t index)
{
	return &history->calls[history->by_file[file->first + index]];
}

static inline bool same_file(struct file_id a, struct file_id b)
{
	return a.ino == b.ino && a.generation == b.generation;
}

/* Whether a write holds what programs wrote, and not the filesystem's own. */
static inline bool entry_is_data(const struct fickle_log_entry *entry)
{
	return entry->op == FICKLE_OP_WRITE &&
	       !(entry->io &
		 (FICKLE_IO_META | FICKLE_IO_BLOCKDEV | FICKLE_IO_ZEROES));
}

/* These two return NULL if the file is not known. */
const struct history_file *history_file(const struct history *history,
					struct file_id id);
const struct history_file *history_owner(const struct history *history,
					 const struct fickle_log_entry *entry);

/* Its name at log entry @position; SIZE_MAX gives the last that it had. */
const char *history_name(const struct history *history,
			 const struct history_file *file, size_t position);
/* Whether any name that it ever had matches one of @globs. */
bool history_file_matches(const struct history *history,
			  const struct history_file *file,
			  const struct strlist *globs);

#endif
