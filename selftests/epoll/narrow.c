// SPDX-License-Identifier: GPL-2.0-only
/* The calls of a 32-bit program, whose times, sets and vectors are narrower. */
#include <linux/aio_abi.h>
#include <sys/eventfd.h>

#include "aside.h"
#include "call_32.h"
#include "channel.h"
#include "contract.h"
#include "util/clock.h"

enum { SELECT = 142, PSELECT = 308, PPOLL = 309 };
enum { PSELECT_TIME64 = 413, PPOLL_TIME64 = 414 };
enum { IO_SETUP = 245, IO_GETEVENTS = 247, IO_SUBMIT = 248 };

#define AT(object) ((uintptr_t) & (object))

FIXTURE(narrow_wait){};

FIXTURE_VARIANT(narrow_wait)
{
	int number;
	long tick_ns;
	int fraction; /* which 32-bit word of the time holds the ticks */
};

FIXTURE_VARIANT_ADD(narrow_wait, select){ SELECT, 1000, 1 };
FIXTURE_VARIANT_ADD(narrow_wait, pselect){ PSELECT, 1, 1 };
FIXTURE_VARIANT_ADD(narrow_wait, ppoll){ PPOLL, 1, 1 };
FIXTURE_VARIANT_ADD(narrow_wait, pselect_time64){ PSELECT_TIME64, 1, 2 };
FIXTURE_VARIANT_ADD(narrow_wait, ppoll_time64){ PPOLL_TIME64, 1, 2 };

FIXTURE_SETUP(narrow_wait)
{
	REQUIRE(has_32_bit_calls(), "no 32-bit calls");
}

FIXTURE_TEARDOWN(narrow_wait)
{
}

struct arguments {
	int32_t time[4];
	uint32_t set;
	struct pollfd one;
};

/* Takes the time limit from *@ns, and leaves there what the kernel has left of it. */
static int wait_32(const FIXTURE_VARIANT(narrow_wait) * way,
		   struct arguments *a, int fd, long *ns)
{
	int result;

	*a = (struct arguments){ { *ns / NSEC_PER_SEC },
				 1U << fd,
				 { fd, POLLIN, 0 } };
	a->time[way->fraction] = *ns % NSEC_PER_SEC / way->tick_ns;
	if (way->number == PPOLL || way->number == PPOLL_TIME64)
		result = CALL_32(way->number, AT(a->one), 1, AT(a->time));
	else
		result = CALL_32(way->number, fd + 1, AT(a->set), 0, 0,
				 AT(a->time));
	*ns = a->time[0] * NSEC_PER_SEC + a->time[way->fraction] * way->tick_ns;
	return result;
}

TEST_F(narrow_wait, it_keeps_its_time_and_says_what_is_left)
{
	const long limit = 60900 * NSEC_PER_MSEC;
	struct arguments *a = page_32();
	long left = 20 * NSEC_PER_MSEC;
	uint64_t start = clock_now();
	int fd = eventfd(PREMISE(0, 1), 0);

	PROMISE("select(2) and poll(2)");
	ASSERT_NE(MAP_FAILED, a);
	ASSERT_GT(32, fd);
	EXPECT_EQ(0, wait_32(variant, a, fd, &left));
	EXPECT_LE(20 * NSEC_PER_MSEC, clock_now() - start);
	EXPECT_EQ(0, left);
	ASSERT_EQ(0, eventfd_write(fd, 1));
	left = limit;
	start = clock_now();
	EXPECT_EQ(1, wait_32(variant, a, fd, &left));
	EXPECT_GT(limit, left);
	EXPECT_LE(limit - (long)(clock_now() - start) - 1000, left);
}

static const FIXTURE_VARIANT(narrow_wait) * chosen;

static int wait_long(int fd)
{
	return wait_32(chosen, page_32(), fd, &(long){ 60 * NSEC_PER_SEC });
}

TEST_F(narrow_wait, it_goes_on_after_a_stop)
{
	int fd = eventfd(0, 0);
	pid_t waiter;

	PROMISE("signal(7)");
	chosen = variant;
	waiter = aside_start(wait_long, fd);
	ASSERT_TRUE(stop_and_continue(waiter));
	await_sleep(waiter);
	ASSERT_EQ(0, eventfd_write(fd, PREMISE(1, 0)));
	EXPECT_EQ(1, aside_result(waiter));
}

TEST(narrow_aio_takes_narrow_vectors)
{
	struct {
		uint32_t context, list, vectors[4];
		struct iocb request;
		struct io_event event;
		char text[8];
	} *a = page_32();
	int fd = fileno(tmpfile());

	PROMISE("io_submit(2)");
	REQUIRE(has_32_bit_calls() && !CALL_32(IO_SETUP, 1, AT(a->context)),
		"no 32-bit calls for Linux AIO");
	a->list = AT(a->request);
	strcpy(a->text, "abcde");
	for (int reads = 0; reads < 2; reads++) {
		memcpy(a->vectors,
		       (uint32_t[]){ AT(a->text[3]), 2, AT(a->text), 3 },
		       sizeof(a->vectors));
		a->request = (struct iocb){
			.aio_lio_opcode = reads ? IOCB_CMD_PREADV :
						  IOCB_CMD_PWRITEV,
			.aio_fildes = fd,
			.aio_buf = AT(a->vectors),
			.aio_nbytes = PREMISE(2, 1),
		};
		if (reads)
			memset(a->text, '-', 5);
		EXPECT_EQ(1, CALL_32(IO_SUBMIT, a->context, 1, AT(a->list)));
		EXPECT_EQ(1, CALL_32(IO_GETEVENTS, a->context, 0, 1,
				     AT(a->event)));
		EXPECT_EQ(5, a->event.res);
	}
	EXPECT_STREQ("abcde", a->text);
}

TEST_HARNESS_MAIN
