/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What one run did to the files of a folder, and what it printed: plain data.
 * Time is a position, the number of calls that had ended.
 */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Recordings store these numbers, and those of the flags. */
enum call_kind {
	CALL_CREATE = 0, /* any type of file; @old_path is a symlink's target */
	CALL_OPEN = 1, /* for writing */
	CALL_WRITE = 2,
	CALL_RESIZE = 3, /* a truncation, or an allocation of @asked bytes */
	CALL_RENAME = 4,
	CALL_LINK = 5,
	CALL_UNLINK = 6,
	CALL_ATTRIBUTES = 7, /* the mode, owner, times or xattrs */
	CALL_SYNC = 8, /* of a file or a folder; with @length, of that range */
	CALL_SYNC_ALL = 9,
	CALL_WRITE_BACK = 10, /* sync_file_range, which makes nothing durable */
	CALL_READ = 11,
	CALL_CLOSE = 12,
	CALL_OUTPUT = 13, /* @offset and @length are in the trace's output */
	CALL_RESTART = 14, /* no call: the program is started again */
	NR_CALL_KINDS
};

#define CALL_DURABLE (1U << 0) /* a write that syncs itself, as with O_DSYNC */
#define CALL_DATA_ONLY (1U << 1) /* a sync that may leave out the mode */
#define CALL_DIRECT (1U << 2)
#define CALL_ASYNC (1U << 3) /* it ends when its completion can be known */
#define CALL_ZEROES (1U << 4) /* a write of zeroes, or of a hole */
#define CALL_HAS_BYTES (1U << 5) /* they are at @bytes */
#define CALL_EXCHANGE (1U << 6) /* a rename that swaps two files */
#define CALL_NAMELESS (1U << 7) /* a creation with O_TMPFILE */
#define CALL_MAPPED \
	(1U << 8) /* stores, noticed at the call whose stack it has */
/* A sync whose error another open file has met first. It drops no more data. */
#define CALL_OLD_ERROR (1U << 9)
/* A write that succeeded, and then failed in background writeback. */
#define CALL_DROPPED (1U << 15)

/* Strings are interned or NULL. Paths are relative to the folder, itself ".". */
struct call {
	uint32_t kind, flags;
	uint32_t error; /* only errors of the disk make a failed call count */
	uint32_t thread;
	uint64_t begun; /* the position at which it began */
	uint64_t mark; /* the tracer's user may note its own time here */
	const char *name; /* "fdatasync" */
	const char *path, *old_path;
	const char *stack; /* see trace/stack.h */
	const char *command;
	/* Indexes of the trace's files; 0 for none. */
	uint32_t file, replaced, folder, old_folder;
	uint64_t offset, length, asked;
	uint64_t bytes; /* an offset in the trace's bytes */
	/* The file after the call. */
	uint64_t old_size, size, mtime_ns;
	uint32_t mode, uid, gid;
	/*
	 * Of an asynchronous request. Those that are linked share a @chain, and
	 * the chains below @drained had ended when it started. The program could
	 * tell that it had ended from the position @known on.
	 */
	uint32_t chain, drained, known;
	const char *xattrs; /* after a creation or a change of attributes */
};

struct trace_file {
	uint64_t ino,
		generation; /* an @ino of 0: it lies on another filesystem */
	uint32_t type; /* S_IFREG or the like */
	uint16_t created; /* by a call of this trace */
	uint16_t mapped; /* so that the program could store to it */
};

/* A whole line of output. */
struct ack {
	size_t call; /* that ended it */
	size_t end; /* in the output, after the newline */
};

/* What may be missing from a trace. */
enum unseen {
	UNSEEN_MAPPING,
	UNSEEN_RING,
	UNSEEN_FOREIGN,
	UNSEEN_BYTES,
	UNSEEN_CHANGE,
	UNSEEN_OLD,
	UNSEEN_CALL,
	NR_UNSEEN
};

/* Those by which whole calls, and so syncs, may be missing. */
#define UNSEEN_CALLS (1U << UNSEEN_RING | 1U << UNSEEN_FOREIGN)

struct trace {
	struct call *calls; /* in the order in which they ended */
	size_t nr_calls;
	struct trace_file *files; /* the first stands for none */
	size_t nr_files;
	struct ack *acks;
	size_t nr_acks;
	GString *output;
	char *bytes;
	size_t bytes_size, bytes_room, bytes_limit;
	unsigned int unseen; /* a bit for each enum unseen */
	const char *
		unseen_calls[NR_UNSEEN]; /* the first to cause each, if known */
	bool cut_short; /* a process was killed in a call that changes a file */
};

/* The trace keeps written bytes until it has @bytes_limit of them. */
void trace_init(struct trace *trace, size_t bytes_limit);
void trace_free(struct trace *trace);

uint32_t trace_add_file(struct trace *trace, struct trace_file file);
/* The result lasts until the next addition. */
struct call *trace_add_call(struct trace *trace, const struct call *call);
/* Adds @call as the CALL_OUTPUT that printed @text. */
struct call *trace_add_output(struct trace *trace, struct call call,
			      const char *text, size_t size);
/* Makes room for the bytes of @call. Returns NULL past the limit. */
char *trace_add_bytes(struct trace *trace, struct call *call, size_t size);

/* What @what is, with the call that caused it. Interned; it completes "run ...". */
const char *trace_unseen_phrase(const struct trace *trace, enum unseen what);

/* How many lines had been printed at @position. */
size_t trace_acks_before(const struct trace *trace, size_t position);
/* The bytes of output that the first @count lines take. */
size_t trace_acks_size(const struct trace *trace, size_t count);
/* Line @index without its end, as a new string. */
char *trace_ack(const struct trace *trace, size_t index);

/* The name that @file had at @position, or its first; NULL if it had none. */
const char *trace_name(const struct trace *trace, uint32_t file,
		       size_t position);

/* Whether it made, moved or removed a name. */
bool call_changes_name(const struct call *call);
/* Whether it changed anything that a power cut can undo. */
bool call_changes(const struct call *call);
/* Whether it asks that something be durable when it ends. */
bool call_syncs(const struct call *call);

/* "write of 4 bytes at 0 to log", as a new string. */
char *call_phrase(const struct trace *trace, const struct call *call);

#endif
