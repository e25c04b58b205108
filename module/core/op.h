/* SPDX-License-Identifier: GPL-2.0-only */
/* One operation, as rules, parking and the trace see it. */
#ifndef FICKLE_OP_H
#define FICKLE_OP_H

#include <linux/types.h>

/* A range of a file on a disk. @ino is 0 if the owner is unknown. */
struct fickle_owner {
	u64 ino;
	u64 offset;
	u64 length;
	u32 generation;
};

struct fickle_rule;

/**
 * struct fickle_op - start from zeroes, and fill in what applies
 * @type: enum fickle_op_type
 * @io: FICKLE_IO_*
 * @offset: see struct fickle_event
 * @length: 0 if it has no range
 * @detail: for the trace
 * @rule: set by fickle_rules_check() if one fires
 * @pid: set when it is parked; until then the current task is the submitter
 * @thread: on a socket, the caller in the first PID namespace
 * @connection: on a socket, its number
 * @owner: the first file that it touches
 * @touches: if it touches more: is any of that in the rule's file and range?
 */
struct fickle_op {
	u32 type;
	u32 io;
	u64 offset;
	u64 length;
	u64 detail;
	u32 rule;
	u32 pid;
	u32 thread;
	u64 connection;
	struct fickle_owner owner;
	bool (*touches)(const struct fickle_op *op,
			const struct fickle_rule *rule);
};

#endif
