/* SPDX-License-Identifier: GPL-2.0-only */
/* A valid use of every command, for interfaces.c. A new command needs a row here. */
#ifndef DEVICE_INTERFACES_H
#define DEVICE_INTERFACES_H

#include <errno.h>
#include <fickle.h>

/* Fixed, so that the rows are constants and a spoiled address hits nothing. */
#define BUFFER 0x10000000
#define RANGES (BUFFER + 2 * FICKLE_BLOCK_SIZE)
#define BUFFER_SIZE (1 << 20)

/*
 * What a sample finds. A stream or a file has had TEXT written, and has rule 1,
 * which holds a no-op with HELD_ID. A disk has logged the write of one block.
 */
#define TEXT "some text"
#define TEXT_LENGTH (sizeof(TEXT) - 1)
#define HELD_ID 7
/* Each socket device finds a new socket here. */
#define SOCKET_FD 200

/* As an expected result: a device's id. */
#define AN_ID 0x7fffffff

enum place {
	ON_CONTROL, /* names no device */
	NAMES_DEVICE,
	ON_DEVICE,
};

enum preparation {
	AS_IT_IS,
	POWER_OFF,
	RECORDING,
	WRITTEN_BACK,
};

union args {
	struct fickle_api api;
	struct fickle_why why;
	struct fickle_target target;
	struct fickle_list list;
	struct fickle_create create;
	struct fickle_find find;
	struct fickle_info info;
	struct fickle_set set;
	struct fickle_rule rule;
	struct fickle_select select;
	struct fickle_release release;
	struct fickle_wait wait;
	struct fickle_cancel cancel;
	struct fickle_cut cut;
	struct fickle_peek peek;
	struct fickle_extent extent;
	struct fickle_copy copy;
	struct fickle_poke poke;
	struct fickle_apply apply;
	struct fickle_log_start log_start;
	struct fickle_log_data log_data;
	struct fickle_step step;
	struct fickle_drain drain;
	struct fickle_pages pages;
	struct fickle_socket_fd socket_fd;
	struct fickle_io io;
	uint32_t words[512];
};

struct sample {
	const char *name;
	unsigned int op;
	enum place place;
	enum fickle_type type;
	int result;
	size_t size;
	union args args;
	enum preparation preparation;
};

#define SAMPLE(NAME, place_, type_, result_, member, ...)        \
	.name = #NAME, .op = FICKLE_CMD_##NAME, .place = place_, \
	.type = FICKLE_##type_, .result = (result_),             \
	.size = sizeof(struct fickle_##member), .args.member = { __VA_ARGS__ }
#define LISTING(NAME, type_, result_, item)                          \
	SAMPLE(NAME, NAMES_DEVICE, type_, result_, list, .count = 1, \
	       .items = BUFFER, .item_size = sizeof(struct fickle_##item))

static const struct sample samples[] = {
	{ SAMPLE(API, ON_CONTROL, STREAM, 0, api) },
	{ SAMPLE(WHY, ON_CONTROL, STREAM, 0, why) },
	{ SAMPLE(CREATE, ON_CONTROL, STREAM, AN_ID, create,
		 .type = FICKLE_STREAM, .flags = FICKLE_CREATE_OWNED) },
	{ SAMPLE(DESTROY, NAMES_DEVICE, STREAM, 0, target) },
	{ SAMPLE(FIND, ON_CONTROL, STREAM, AN_ID, find, "twin-file") },
	{ SAMPLE(INFO, NAMES_DEVICE, FILE, 0, info) },
	{ SAMPLE(LIST, ON_CONTROL, STREAM, 1, list, .count = 1, .items = BUFFER,
		 .item_size = offsetof(struct fickle_info, settings)) },
	{ SAMPLE(SET, NAMES_DEVICE, STREAM, 0, set,
		 .settings = { .given = 1ULL << FICKLE_SET_NOWAIT }) },
	{ SAMPLE(RULE_ADD, NAMES_DEVICE, STREAM, 2, rule,
		 .ops = FICKLE_OP_BIT(FICKLE_OP_READ),
		 .action = FICKLE_ACTION_ERRNO, .error = EIO) },
	{ SAMPLE(RULE_REMOVE, NAMES_DEVICE, STREAM, 1, select, .id = 1) },
	{ LISTING(RULE_LIST, STREAM, 1, rule) },
	{ LISTING(HELD_LIST, STREAM, 1, held) },
	{ SAMPLE(RELEASE, NAMES_DEVICE, STREAM, 1, release, .id = 1) },
	{ SAMPLE(WAIT, NAMES_DEVICE, STREAM, 0, wait, .stat = FICKLE_STAT_HELD,
		 .min = 1, .max = 1) },
	{ SAMPLE(WAIT, NAMES_DEVICE, STREAM, -ETIMEDOUT, wait,
		 .stat = FICKLE_STAT_HELD, .time_ns = 1) },
	{ SAMPLE(CANCEL, NAMES_DEVICE, STREAM, 1, cancel,
		 .cancel_id = HELD_ID) },
	{ LISTING(TRACE_LIST, STREAM, 1, event) },
	{ SAMPLE(CUT, NAMES_DEVICE, FILE, 0, cut) },
	{ SAMPLE(RESTORE, NAMES_DEVICE, FILE, 0, target), POWER_OFF },
	{ SAMPLE(PEEK, NAMES_DEVICE, FILE, 0, peek, .view = FICKLE_VIEW_CURRENT,
		 .length = 16, .buf = BUFFER),
	  WRITTEN_BACK },
	{ SAMPLE(EXTENT, NAMES_DEVICE, FILE, 0, extent,
		 .view = FICKLE_VIEW_CURRENT),
	  WRITTEN_BACK },
	{ SAMPLE(COPY, NAMES_DEVICE, DISK, 0, copy,
		 .view = FICKLE_VIEW_LOG_BASE) },
	{ SAMPLE(POKE, NAMES_DEVICE, DISK, 0, poke, .length = 512,
		 .buf = BUFFER) },
	{ SAMPLE(APPLY, NAMES_DEVICE, DISK, 0, apply, .ranges = RANGES,
		 .count = 1) },
	{ SAMPLE(LOG_START, NAMES_DEVICE, DISK, 0, log_start) },
	{ SAMPLE(LOG_STOP, NAMES_DEVICE, DISK, 0, target), RECORDING },
	{ SAMPLE(LOG_CLEAR, NAMES_DEVICE, DISK, 0, target) },
	{ LISTING(LOG_LIST, DISK, 1, log_entry) },
	{ SAMPLE(LOG_DATA, NAMES_DEVICE, DISK, 0, log_data,
		 .range = { .length = 16 }, .buf = BUFFER) },
	{ SAMPLE(STEP, NAMES_DEVICE, STREAM, 0, step, .buf = BUFFER,
		 .length = 4) },
	{ SAMPLE(DRAIN, NAMES_DEVICE, STREAM, TEXT_LENGTH, drain, .buf = BUFFER,
		 .length = 64) },
	{ SAMPLE(WRITEBACK, NAMES_DEVICE, FILE, 1, pages) },
	{ SAMPLE(EVICT, NAMES_DEVICE, FILE, 1, pages), WRITTEN_BACK },
	{ SAMPLE(ATTACH, NAMES_DEVICE, SOCKET, 0, socket_fd, .fd = SOCKET_FD) },
	{ SAMPLE(STEP, NAMES_DEVICE, SOCKET, 0, step,
		 .wake = FICKLE_READY_IN) },
	{ SAMPLE(NOP, ON_DEVICE, STREAM, 0, io) },
	{ SAMPLE(READ, ON_DEVICE, STREAM, -EAGAIN, io, .buf = BUFFER,
		 .length = 4) },
	{ SAMPLE(READ, ON_DEVICE, FILE, 4, io, .buf = BUFFER, .length = 4) },
	{ SAMPLE(WRITE, ON_DEVICE, STREAM, 4, io, .buf = BUFFER, .length = 4) },
	{ SAMPLE(WRITE, ON_DEVICE, FILE, 4, io, .buf = BUFFER, .length = 4) },
	{ SAMPLE(FLUSH, ON_DEVICE, FILE, 0, io) },
	{ SAMPLE(IO_CANCEL, ON_DEVICE, STREAM, 1, cancel,
		 .cancel_id = HELD_ID) },
};

#endif
