// SPDX-License-Identifier: GPL-2.0-only
/*
 * The catalogue. A case starts with the program at rest after one line; after it
 * the input ends. Each does only what the descriptors that it names can do.
 */
#include "loop/cases.h"

#include <errno.h>

#define WRITES FICKLE_OP_BIT(FICKLE_OP_WRITE)
#define STEP(run, ...) loop_step(run, (struct fickle_step){ __VA_ARGS__ })
#define INJECT(run, ...) loop_inject(run, (struct fickle_rule){ __VA_ARGS__ })

static void plain(struct loop_run *run)
{
	loop_send(run, 2 * LOOP_LINE);
	loop_send(run, LOOP_LINE);
}

static void already_there(struct loop_run *run)
{
	STEP(run, .length = 3 * LOOP_LINE, .flags = FICKLE_STEP_END);
}

static void burst(struct loop_run *run)
{
	/* Like TCP. Needless wake-ups for OUT could stand in for a missed IN. */
	loop_set(run, FICKLE_SET_WRITE_WAKE, FICKLE_WAKE_EDGE);
	loop_send(run, 300 * KIB);
}

static void byte_by_byte(struct loop_run *run)
{
	for (size_t i = 0; i < LOOP_LINE; i++)
		loop_send(run, 1);
}

static void pretend(struct loop_run *run, uint32_t bits)
{
	STEP(run, .pretend = bits);
	loop_flow(run);
}

static void spurious(struct loop_run *run)
{
	loop_set(run, FICKLE_SET_DUPLICATE_WAKES, 1);
	loop_set(run, FICKLE_SET_KEYED_WAKE, 0);
	for (int i = 0; i < 3; i++) {
		pretend(run, FICKLE_READY_IN);
		loop_send(run, LOOP_LINE);
	}
}

static void refuse_writes(struct loop_run *run, uint64_t every)
{
	INJECT(run, .ops = WRITES, .io_set = FICKLE_IO_NOWAIT, .every = every,
	       .action = FICKLE_ACTION_ERRNO, .error = EAGAIN);
}

static void spurious_writable(struct loop_run *run)
{
	refuse_writes(run, 2);
	for (int i = 0; i < 3; i++)
		loop_send(run, LOOP_LINE);
}

static void hang_up(struct loop_run *run)
{
	STEP(run, .length = 60 * KIB, .flags = FICKLE_STEP_END);
}

static void hang_up_short_reads(struct loop_run *run)
{
	run->wakes_after_read = true;
	STEP(run, .length = 8 * KIB, .flags = FICKLE_STEP_END);
}

static void half_close(struct loop_run *run)
{
	loop_set(run, FICKLE_SET_CAPACITY, 2 * KIB);
	STEP(run, .length = 7 * KIB, .flags = FICKLE_STEP_END);
}

static void error_alone(struct loop_run *run)
{
	STEP(run, .error = ECONNREFUSED);
	loop_flow(run);
}

static void reset(struct loop_run *run)
{
	STEP(run, .length = 3 * LOOP_LINE, .error = ECONNRESET,
	     .flags = FICKLE_STEP_HANG_UP);
}

static void back_pressure(struct loop_run *run)
{
	loop_set(run, FICKLE_SET_CAPACITY, 4 * KIB);
	loop_set(run, FICKLE_SET_WRITE_WAKE, FICKLE_WAKE_EDGE);
	loop_set(run, FICKLE_SET_WRITE_WATERMARK, 2 * KIB);
	run->drain_size = 1500;
	loop_send(run, 12 * KIB);
}

static void shorten_writes(struct loop_run *run, uint64_t bytes)
{
	INJECT(run, .ops = WRITES, .action = FICKLE_ACTION_SHORT,
	       .bytes = bytes);
}

/*
 * A short write tells an edge-triggered program to wait for room, so it must be
 * a true one: the queue is full, and draining it sends the wake-up.
 */
static void short_writes(struct loop_run *run)
{
	loop_set(run, FICKLE_SET_CAPACITY, 100);
	shorten_writes(run, 100);
	loop_send(run, 20 * LOOP_LINE);
}

static void idle(struct loop_run *run)
{
	loop_watch(run, LOOP_FOR_A_WHILE);
	loop_send(run, LOOP_LINE);
}

static void mix(struct loop_run *run)
{
	struct prng *prng = &run->prng;
	size_t capacity = 512 << prng_below(prng, 5);
	size_t drain_size = capacity / 2 + prng_below(prng, capacity);

	loop_set(run, FICKLE_SET_CAPACITY, capacity);
	/* A socket announces all input. Saved findings count on this draw. */
	prng_below(prng, 2);
	loop_set(run, FICKLE_SET_WRITE_WAKE, prng_below(prng, 2));
	loop_set(run, FICKLE_SET_KEYED_WAKE, prng_below(prng, 2));
	loop_set(run, FICKLE_SET_DUPLICATE_WAKES, prng_below(prng, 3));
	if (prng_below(prng, 2))
		refuse_writes(run, 2 + prng_below(prng, 4));
	for (int i = 0; i < 8; i++) {
		/* One time in three, the output is left to pile up. */
		run->drain_size = prng_below(prng, 3) ? drain_size : 0;
		if (!prng_below(prng, 4))
			pretend(run, FICKLE_READY_IN);
		loop_send(run, 1 + prng_below(prng, prng_below(prng, 2) ?
							    2 * capacity :
							    2 * LOOP_LINE));
	}
	run->drain_size = drain_size;
	STEP(run, .length = prng_below(prng, capacity),
	     .flags = FICKLE_STEP_END);
}

#define MIX(case_name)                                                          \
	{                                                                       \
		case_name, "socket",                                            \
			"a seeded mix of sizes, stalls, wake-ups and spurious " \
			"readiness",                                            \
			"a busy socket", .play = mix                            \
	}

const struct loop_case loop_cases[] = {
	{ "plain", "pipe", "a few lines arrive, and then the input ends",
	  "a pipe", .play = plain },
	{ "already-there", "socket",
	  "the input and its end are there before the program starts",
	  "a socket whose peer was quick", .play = already_there,
	  .before_start = true },
	{ "burst", "socket",
	  "300 KiB, more than one read takes, arrive with one wake-up",
	  "a TCP socket with a large receive buffer", .play = burst },
	{ "byte-by-byte", "socket", "a line arrives one byte at a time",
	  "a terminal, or a socket with TCP_NODELAY", .play = byte_by_byte },
	{ "spurious", "socket",
	  "the input is reported ready, twice over, and has nothing to read",
	  "a socket that another reader shares, or that drops a bad packet",
	  .play = spurious },
	{ "spurious-writable", "socket",
	  "the output is reported ready, and every other non-blocking write gets EAGAIN",
	  "a socket that another writer shares, or TCP short of memory",
	  .play = spurious_writable },
	{ "hang-up", "pipe", "60 KiB and the hang-up arrive together",
	  "a pipe whose writer has exited", .play = hang_up, .one_way = true },
	{ "hang-up-short-reads", "pty",
	  "8 KiB and the hang-up arrive together, and a read returns at most 4095 bytes",
	  "the master of a pseudo-terminal whose slave was closed",
	  .play = hang_up_short_reads, .one_way = true },
	{ "half-close", "socket",
	  "the input ends while the output is full, and stays open",
	  "a socket whose peer called shutdown(SHUT_WR)", .play = half_close },
	{ "error-alone", "socket",
	  "ERR is reported without IN or HUP, until a call collects ECONNREFUSED",
	  "a connected UDP socket after an ICMP error", .play = error_alone,
	  .not_tcp = true, .fails = true },
	{ "reset", "socket",
	  "data, ECONNRESET and the hang-up of both directions arrive together",
	  "a TCP socket whose peer reset the connection", .play = reset,
	  .fails = true },
	{ "back-pressure", "socket",
	  "the output holds 4 KiB, and is drained 1500 bytes at a time",
	  "a socket with a slow peer", .play = back_pressure },
	{ "short-writes", "socket", "a write takes at most 100 bytes",
	  "a socket or terminal that is nearly full; if it blocks, one whose write a signal interrupts",
	  .play = short_writes },
	{ "idle", "pipe", "nothing happens for a while", "any descriptor",
	  .play = idle },
	MIX("mix-1"),
	MIX("mix-2"),
	MIX("mix-3"),
	{}
};
