// SPDX-License-Identifier: GPL-2.0-only
/* Whether a read is done inline, after a poll, or by a worker. */
#include <fcntl.h>

#include "channel.h"
#include "contract.h"
#include "lib/source.h"

/* Records what a submitted read has come to without further input. */
static void observe_read(struct ring *ring, uint64_t tag)
{
	if (ring_ready(ring))
		OBSERVE_RESULT("read", ring_result(ring, tag));
	else
		OBSERVE("read", "waits");
}

SOURCE_FIXTURE(path);

TEST_F(path, ready_data_on_a_blocking_descriptor)
{
	bool at_once;

	OBSERVATION();
	ASSERT_EQ(0, fcntl(self->source.fd, F_SETFL, 0));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("a", "")));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	at_once = io_uring_cq_ready(&self->ring.uring);
	ASSERT_EQ(1, ring_result(&self->ring, 1));
	if (count_workers())
		OBSERVE("read", "by a worker");
	else
		OBSERVE("read", "%s", at_once ? "inline" : "later");
}

TEST_F(path, waiting_read_is_polled_and_needs_no_worker)
{
	PROMISE("io_uring_setup(2)");
	REQUIRE(self->ring.uring.features & IORING_FEAT_FAST_POLL,
		"no IORING_FEAT_FAST_POLL");
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0)->flags =
		PREMISE(0, IOSQE_ASYNC);
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_ready(&self->ring));
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	EXPECT_EQ(1, ring_result(&self->ring, 1));
	EXPECT_EQ(0, count_workers());
}

TEST_F(path, async_read_goes_to_a_worker)
{
	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0)->flags =
		PREMISE(IOSQE_ASYNC, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(1, ring_result(&self->ring, 1));
	EXPECT_LT(0, count_workers());
}

TEST_F(path, empty_read_with_o_nonblock)
{
	OBSERVATION();
	ASSERT_EQ(0, fcntl(self->source.fd, F_SETFL, O_NONBLOCK));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("", "a")));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	observe_read(&self->ring, 1);
}

TEST_F(path, empty_read_with_rwf_nowait)
{
	OBSERVATION();
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0)->rw_flags =
		PREMISE(RWF_NOWAIT, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	observe_read(&self->ring, 1);
}

/* For the loser, the wake-up is spurious. */
TEST_F(path, two_reads_and_one_byte)
{
	OBSERVATION();
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ring_read(&self->ring, 1, self->source.fd, self->buf + 1, 1, 0);
	ASSERT_EQ(2, ring_submit(&self->ring));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("a", "ab")));
	ASSERT_EQ(1, ring_result(&self->ring, 1));
	observe_read(&self->ring, 1);
}

FIXTURE(driver)
{
	struct ring ring;
	struct source source;
	char byte;
};

FIXTURE_SETUP(driver)
{
	OPEN_RING(&self->ring, 0);
}

FIXTURE_TEARDOWN(driver)
{
	ring_close(&self->ring);
}

static int submit_read(FIXTURE_DATA(driver) * self)
{
	ring_read(&self->ring, 1, self->source.fd, &self->byte, 1, 0);
	return ring_submit(&self->ring);
}

/* Records the reads that the driver saw: whether each might sleep, its result. */
static void observe_attempts(struct fickle_dev *dev)
{
	struct fickle_event events[64];
	uint64_t cursor = 0;
	int count = fickle_trace(dev, &cursor, events, ARRAY_SIZE(events));
	char text[256] = "";
	size_t used = 0;

	for (int i = 0; i < count && used < sizeof(text); i++)
		if (events[i].op == FICKLE_OP_READ)
			used += snprintf(text + used, sizeof(text) - used,
					 "%s%s:%s", used ? " " : "",
					 events[i].io & FICKLE_IO_NOWAIT ?
						 "nowait" :
						 "blocking",
					 contract_result(events[i].result));
	OBSERVE("attempts", "%s", text);
}

TEST_F(driver, pollable_and_empty)
{
	OBSERVATION();
	ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("", "a")));
	ASSERT_EQ(1, submit_read(self));
	OBSERVE_RESULT("pollers",
		       fickle_stat(self->source.dev, FICKLE_STAT_POLLERS));
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ASSERT_EQ(1, ring_result(&self->ring, 1));
	observe_attempts(self->source.dev);
}

TEST_F(driver, unpollable_and_empty)
{
	OBSERVATION();
	ASSERT_EQ(0, source_open_stream(&self->source, FICKLE_SET_POLL,
					PREMISE(FICKLE_POLL_NONE,
						FICKLE_POLL_STATE)));
	ASSERT_EQ(1, submit_read(self));
	ASSERT_EQ(0, fickle_wait_for(self->source.dev,
				     FICKLE_STAT_SLEEPING_READERS, 1, 1,
				     contract_timeout_ms()));
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ASSERT_EQ(1, ring_result(&self->ring, 1));
	observe_attempts(self->source.dev);
	OBSERVE_BOOL("worker", count_workers() > 0);
}

TEST_F(driver, ready_but_without_fmode_nowait)
{
	OBSERVATION();
	ASSERT_EQ(0, source_open_stream(&self->source, FICKLE_SET_NOWAIT, 0));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("a", "")));
	ASSERT_EQ(1, submit_read(self));
	ASSERT_EQ(1, ring_result(&self->ring, 1));
	observe_attempts(self->source.dev);
	OBSERVE_BOOL("worker", count_workers() > 0);
}

TEST_F(driver, short_read_with_more_data_ready)
{
	char buf[4];

	OBSERVATION();
	ASSERT_EQ(0, source_open_stream(&self->source, FICKLE_SET_MAX_READ,
					PREMISE(1, 0)));
	ASSERT_EQ(0, source_feed(&self->source, "abcd"));
	ring_read(&self->ring, 1, self->source.fd, buf, sizeof(buf), 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	OBSERVE_RESULT("read", ring_result(&self->ring, 1));
}

/* By the time that the read has joined the wait queue, no wake-up is left to come. */
TEST_F(driver, ready_but_turning_the_first_attempt_away)
{
	static const int errors[] = { EAGAIN, EOPNOTSUPP };

	OBSERVATION();
	ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		struct fickle_rule rule = { .ops = FICKLE_OP_BIT(
						    FICKLE_OP_READ),
					    .action = FICKLE_ACTION_ERRNO,
					    .error = PREMISE(errors[i], EIO),
					    .count = 1 };

		ASSERT_LT(0, fickle_inject(self->source.dev, &rule));
		ASSERT_EQ(0, source_feed(&self->source, "a"));
		ASSERT_EQ(1, submit_read(self));
		OBSERVE_RESULT(strerrorname_np(errors[i]),
			       ring_result(&self->ring, 1));
	}
	observe_attempts(self->source.dev);
}

FIXTURE(spurious_wake)
{
	struct ring ring;
	struct source source;
	char byte;
};

FIXTURE_VARIANT(spurious_wake)
{
	bool keyed;
};

FIXTURE_VARIANT_ADD(spurious_wake, keyed){ true };
FIXTURE_VARIANT_ADD(spurious_wake, unkeyed){ false };

FIXTURE_SETUP(spurious_wake)
{
	OPEN_RING(&self->ring, 0);
	ASSERT_EQ(0, source_open_stream(&self->source, FICKLE_SET_KEYED_WAKE,
					variant->keyed));
}

FIXTURE_TEARDOWN(spurious_wake)
{
	ring_close(&self->ring);
}

static int wake(struct source *source)
{
	return PREMISE(fickle_wake_up(source->dev, FICKLE_READY_IN),
		       source_end(source));
}

TEST_F(spurious_wake, of_a_read)
{
	OBSERVATION();
	ring_read(&self->ring, 1, self->source.fd, &self->byte, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(0, wake(&self->source));
	observe_read(&self->ring, 1);
	observe_attempts(self->source.dev);
}

TEST_F(spurious_wake, of_a_poll)
{
	OBSERVATION();
	ring_poll(&self->ring, 1, self->source.fd, POLLIN);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(0, wake(&self->source));
	if (ring_ready(&self->ring))
		OBSERVE("poll", "%#x", ring_result(&self->ring, 1));
	else
		OBSERVE("poll", "waits");
}

TEST_F(spurious_wake, of_a_read_again_and_again)
{
	const int patience = 200;
	int wakes = 0;

	OBSERVATION();
	ring_read(&self->ring, 1, self->source.fd, &self->byte, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	while (wakes < patience && !ring_ready(&self->ring) &&
	       fickle_stat(self->source.dev, FICKLE_STAT_POLLERS) == 1) {
		ASSERT_EQ(0, wake(&self->source));
		wakes++;
	}
	if (wakes < patience)
		OBSERVE("polled_for", "%d wake-ups", wakes);
	else
		OBSERVE("polled_for", "all %d wake-ups", patience);
	OBSERVE_BOOL("worker", count_workers() > 0);

	ASSERT_EQ(0, source_feed(&self->source, "a"));
	OBSERVE_RESULT("read", ring_result(&self->ring, 1));
}

TEST_F(spurious_wake, of_a_read_whose_driver_then_has_fewer_wait_queues)
{
	struct fickle_dev *dev = self->source.dev;

	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(0, fickle_set(dev, FICKLE_SET_WAIT_QUEUES, 2));
	ring_read(&self->ring, 1, self->source.fd, &self->byte, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(0, fickle_set(dev, FICKLE_SET_WAIT_QUEUES, 1));
	ASSERT_EQ(0, wake(&self->source));
	ASSERT_EQ(0, ring_ready(&self->ring));
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	EXPECT_EQ(1, ring_result(&self->ring, 1));
	EXPECT_EQ(0, fickle_stat(dev, FICKLE_STAT_POLLERS));
}

TEST_F(driver, wake_ups_that_have_a_waiting_read_tried_again)
{
	static const struct {
		const char *key;
		unsigned int bit;
	} cases[] = { { "in", POLLIN },	  { "pri", POLLPRI },
		      { "out", POLLOUT }, { "err", POLLERR },
		      { "hup", POLLHUP }, { "rdhup", POLLRDHUP } };

	OBSERVATION();
	ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
	ASSERT_EQ(1, PREMISE(submit_read(self), 1));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int64_t reads =
			fickle_stat(self->source.dev, FICKLE_STAT_READS);

		ASSERT_EQ(0, fickle_wake_up(self->source.dev, cases[i].bit));
		ASSERT_EQ(0, ring_ready(&self->ring));
		OBSERVE_RESULT(cases[i].key, fickle_stat(self->source.dev,
							 FICKLE_STAT_READS) -
						     reads);
	}
}

TEST_F(driver, a_poll_that_is_woken_for_nothing_waits_for_the_real_event)
{
	OBSERVATION();
	ASSERT_EQ(0,
		  source_open_stream(&self->source, FICKLE_SET_KEYED_WAKE, 0));
	ring_read(&self->ring, 2, self->source.fd, &self->byte, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	OBSERVE("a_read_asks_for", "%#lx",
		strtoul(polls_traced(self->source.dev), NULL, 16));
	ring_poll(&self->ring, 1, self->source.fd, POLLRDHUP);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(0, fickle_wake_up(self->source.dev, POLLRDHUP));
	ring_ready(&self->ring);
	ASSERT_EQ(0, fickle_take_step(self->source.dev,
				      &(struct fickle_step){
					      .flags = FICKLE_STEP_MASK,
					      .raise = PREMISE(POLLRDHUP, 0),
					      .wake = POLLRDHUP }));
	OBSERVE_RESULT("poll", ring_result(&self->ring, 1));
}

TEST_HARNESS_MAIN
