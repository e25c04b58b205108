/* SPDX-License-Identifier: GPL-2.0-only */
/* A row describes a system call, and its handler makes calls of a trace from it. */
#ifndef TRACE_REQUEST_H
#define TRACE_REQUEST_H

#include "trace/internal.h"

struct syscall_handler {
	/* Returns whether the request is of interest. Without it, each is. */
	bool (*begin)(struct tracer *tracer, struct request *request);
	void (*end)(struct tracer *tracer, struct request *request,
		    int64_t result);
	/* Optional. Returns whether it could end the request at its start. */
	bool (*end_early)(struct tracer *tracer, struct request *request);
	/* Optional. Lets the request that is starting move only @length bytes. */
	void (*shorten)(struct request *request, uint64_t length);
};

/* Members from @fd on give the number of an argument plus one; 0 for none. */
struct syscall_row {
	const char *name; /* with a space, it is a request and no system call */
	const struct syscall_handler *handler;
	enum call_kind kind;
	unsigned int call_flags;
	int number; /* if libseccomp may be too old to know the name */
	unsigned int extra; /* the TRACE_* that it takes */
	enum look look; /* what it finds out, if more than its kind implies */
	bool awaits; /* it sleeps until asynchronous requests end */
	bool no_follow; /* of a symlink at the end of its path */
	bool files_only; /* it copies only between regular files */
	uint64_t any_of[5]; /* pause only if @flags has one of these... */
	uint64_t one_of[2]; /* ...or is one of these */
	unsigned char fd, folder, path, old_folder, old_path, flags;
	unsigned char buffer, vector, count, offset, offset_pointer;
	unsigned char source, source_pointer; /* of a copy, and its offset */
};

#define ARG(n) ((n) + 1)

/* These run the handler. After false, and after the end, nothing is held. */
bool request_begin(struct tracer *tracer, struct request *request);
void request_end(struct tracer *tracer, struct request *request,
		 int64_t result);
void request_drop(struct request *request);

/* Ends a request that has been announced, if it needs no pause at its end. */
bool request_end_early(struct tracer *tracer, struct request *request);

/* Tells the tracer's user of a request that will now be made. */
void request_announce(struct tracer *tracer, struct request *request);

#endif
