// SPDX-License-Identifier: GPL-2.0-only
/* The same seeded operations on each preset and on the real thing. */
#include <kselftest_harness.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>

#include "channel.h"
#include "contract_output.h"
#include "util/clock.h"
#include "util/prng.h"

#define STEPS 60
#define PAGE 4096
#define PIPE_SIZE (16 * PAGE)
#define PTY_READ 4095

enum { REAL, MODEL, SIDES };

struct pair {
	struct channel side[SIDES];
	int in_edges[SIDES], out_edges[SIDES];
	struct prng prng;
	size_t unread, undrained;
	bool ended, closed;
	bool edges_differ; /* in a way that the manual lists */
	char where[64];
};

FIXTURE(preset)
{
	struct pair pair;
};

/*
 * Real capacity is counted in pages or packets. So sizes are either small enough
 * never to reach it, or whole pages, which a pipe counts as a stream does.
 */
FIXTURE_VARIANT(preset)
{
	enum channel_kind kind;
	size_t unit;
	size_t most; /* units */
};

/* clang-format off */
FIXTURE_VARIANT_ADD(preset, pipe) { CHANNEL_PIPE, 1, 150 };
FIXTURE_VARIANT_ADD(preset, full_pipe) { CHANNEL_PIPE, PAGE, 12 };
FIXTURE_VARIANT_ADD(preset, socket) { CHANNEL_SOCKET, 1, 150 };
FIXTURE_VARIANT_ADD(preset, pty) { CHANNEL_PTY, 1, 150 };
/* clang-format on */

FIXTURE_SETUP(preset)
{
	signal(SIGPIPE, SIG_IGN);
}

FIXTURE_TEARDOWN(preset)
{
}

#define SAME(what, real, model) \
	ASSERT_EQ(real, model) TH_LOG("%s, at %s", what, pair->where)

static char sent[PIPE_SIZE], got[SIDES][PIPE_SIZE];

/* A terminal passes bytes on from a worker. */
static bool arrives(int fd, size_t count)
{
	uint64_t deadline = clock_now() + contract_timeout_ms() * NSEC_PER_MSEC;

	while (queued(fd) != count && clock_now() < deadline)
		sched_yield();
	return queued(fd) == count;
}

static void do_feed(struct __test_metadata *_metadata, struct pair *pair,
		    size_t size)
{
	if (pair->ended || pair->unread + size > PIPE_SIZE)
		return;
	for (int i = 0; i < SIDES; i++)
		channel_feed(&pair->side[i], sent, size);
	pair->unread += size;
	ASSERT_TRUE(arrives(pair->side[REAL].in, pair->unread));
}

static void do_read(struct __test_metadata *_metadata, struct pair *pair,
		    size_t size)
{
	long count[SIDES];

	for (int i = 0; i < SIDES; i++)
		count[i] = contract_errno(read(pair->side[i].in, got[i], size));
	SAME("read", count[REAL], count[MODEL]);
	if (count[REAL] > 0) {
		ASSERT_EQ(0, memcmp(got[REAL], got[MODEL], count[REAL]));
		pair->unread -= count[REAL];
	}
}

static void do_write(struct __test_metadata *_metadata, struct pair *pair,
		     size_t size)
{
	long count[SIDES];

	for (int i = 0; i < SIDES; i++)
		count[i] = contract_errno(write(pair->side[i].out, sent, size));
	SAME("write", count[REAL], count[MODEL]);
	if (count[REAL] > 0 && !pair->closed) {
		pair->undrained += count[REAL];
		ASSERT_TRUE(arrives(pair->side[REAL].far_out, pair->undrained));
	}
}

static void do_drain(struct __test_metadata *_metadata, struct pair *pair,
		     size_t size)
{
	size_t count[SIDES];

	if (pair->closed)
		return;
	for (int i = 0; i < SIDES; i++)
		count[i] = channel_drain(&pair->side[i], got[i], size);
	SAME("drain", count[REAL], count[MODEL]);
	ASSERT_EQ(0, memcmp(got[REAL], got[MODEL], count[REAL]));
	pair->undrained -= count[REAL];
}

static void do_shut(struct pair *pair, bool input)
{
	bool both = pair->side[REAL].kind == CHANNEL_PTY;

	if (input ? pair->ended : pair->closed)
		return;
	for (int i = 0; i < SIDES; i++) {
		if (both)
			channel_hang_up(&pair->side[i]);
		else if (input)
			channel_end(&pair->side[i]);
		else
			channel_stop_reading(&pair->side[i]);
	}
	pair->ended |= both || input;
	pair->closed |= both || !input;
	pair->edges_differ = true;
}

static void compare(struct __test_metadata *_metadata, struct pair *pair)
{
	const struct channel *real = &pair->side[REAL];
	const struct channel *model = &pair->side[MODEL];
	int in[SIDES], out[SIDES];

	SAME("input mask", ready_now(real->in, ALL_EVENTS),
	     ready_now(model->in, ALL_EVENTS));
	SAME("output mask", ready_now(real->out, ALL_EVENTS),
	     ready_now(model->out, ALL_EVENTS));
	SAME("FIONREAD", queued(real->in), queued(model->in));

	for (int i = 0; i < SIDES; i++) {
		in[i] = event_now(pair->in_edges[i]);
		out[i] = event_now(pair->out_edges[i]);
	}
	if (pair->edges_differ || real->kind == CHANNEL_PTY)
		return;
	SAME("input edge", in[REAL], in[MODEL]);
	if (real->kind == CHANNEL_PIPE)
		SAME("output edge", out[REAL], out[MODEL]);
}

static void start(struct pair *pair, enum channel_kind kind, uint64_t seed)
{
	memset(pair, 0, sizeof(*pair));
	pair->prng.state = seed;
	for (int i = 0; i < SIDES; i++) {
		struct channel *channel = &pair->side[i];

		channel_open(channel, kind, i == REAL);
		pair->in_edges[i] =
			epoll_on(channel->in, EPOLLIN | EPOLLRDHUP | EPOLLET);
		pair->out_edges[i] = epoll_on(channel->out, EPOLLOUT | EPOLLET);
	}
}

static void stop(struct pair *pair)
{
	for (int i = 0; i < SIDES; i++) {
		close(pair->in_edges[i]);
		close(pair->out_edges[i]);
		channel_close(&pair->side[i]);
	}
}

TEST_F(preset, agrees_with_the_real_thing)
{
	static void (*const moves[])(
		struct __test_metadata *, struct pair * pair,
		size_t) = { do_feed, do_read, do_write, do_drain };
	struct pair *pair = &self->pair;
	int seeds = getenv("FICKLE_TEST_ALL") ? 100 : 20;

	for (int seed = 1; seed <= seeds; seed++) {
		start(pair, variant->kind, seed);
		for (int step = 0; step < STEPS; step++) {
			size_t size =
				variant->unit *
				(1 + prng_below(&pair->prng, variant->most));
			size_t move = prng_below(&pair->prng, 50);

			snprintf(pair->where, sizeof(pair->where),
				 "seed %d, step %d, move %zu", seed, step,
				 move);
			prng_fill(&pair->prng, sent, size < 256 ? size : 256);
			pair->edges_differ = false;
			if (move < 48)
				moves[move % 4](_metadata, pair, size);
			else
				do_shut(pair, move == 48);
			compare(_metadata, pair);
		}
		stop(pair);
	}
}

TEST(pty_gives_short_reads_after_the_hang_up)
{
	for (int side = 0; side < SIDES; side++) {
		struct channel pty;
		int total = 0, count;

		channel_open(&pty, CHANNEL_PTY, side == REAL);
		channel_feed(&pty, sent, 2UL * PAGE);
		channel_hang_up(&pty);
		if (side == REAL)
			ASSERT_TRUE(arrives(pty.in, PTY_READ));
		EXPECT_EQ(POLLIN | POLLHUP, ready_now(pty.in, POLLIN));
		/* Or a real pty's worker may cut in, and refill it during the read. */
		ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO,
						&(struct sched_param){ 1 }));
		EXPECT_EQ(PTY_READ, count = take(pty.in, PIPE_SIZE));
		ASSERT_EQ(0, sched_setscheduler(0, SCHED_OTHER,
						&(struct sched_param){}));
		for (; count > 0; count = take(pty.in, PIPE_SIZE))
			total += count;
		EXPECT_EQ(-EIO, count);
		EXPECT_EQ(2 * PAGE, total);
		channel_close(&pty);
	}
}

TEST_HARNESS_MAIN
