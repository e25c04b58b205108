// SPDX-License-Identifier: GPL-2.0-only
/* Readers, writers and the far end of one stream, all at once. */
/* test-tags: cpus=2 */
#include <pthread.h>
#include <stdatomic.h>

#include "stream_fixture.h"
#include "util/prng.h"

#define WRITERS 3
#define READERS 3
#define RECORDS 1500

/* Small enough for a write to be atomic. */
struct record {
	uint32_t writer;
	uint32_t number;
	char padding[24];
	uint64_t check;
};

struct worker {
	pthread_t thread;
	int fd;
	uint32_t id;
	int result; /* the call that ended its work */
	bool disorder;
};

static atomic_uint received;

static uint64_t check_of(const struct record *record)
{
	struct prng prng = { (uint64_t)record->writer << 32 | record->number };

	return prng_next(&prng);
}

static void *write_records(void *arg)
{
	struct worker *worker = arg;
	struct record record = { .writer = worker->id };

	do {
		record.check = check_of(&record);
		worker->result = contract_errno(
			write(worker->fd, &record, sizeof(record)));
	} while (worker->result == sizeof(record) && ++record.number < RECORDS);
	return NULL;
}

/* Edge-triggered if its descriptor does not block, so a lost wake-up hangs. */
static void *read_records(void *arg)
{
	struct worker *worker = arg;
	int epoll = epoll_on(worker->fd, EPOLLIN | EPOLLET);
	uint32_t next[WRITERS] = {};
	struct record record;

	for (;;) {
		worker->result = contract_errno(
			read(worker->fd, &record, sizeof(record)));
		if (worker->result == -EAGAIN && event_soon(epoll) > 0)
			continue;
		if (worker->result != sizeof(record))
			break;
		if (record.check != check_of(&record) ||
		    record.number < next[record.writer % WRITERS])
			worker->disorder = true;
		next[record.writer % WRITERS] = record.number + 1;
		received++;
	}
	close(epoll);
	return NULL;
}

static void start(struct fickle_dev *dev, struct worker *workers, int readers)
{
	for (int i = 0; i < WRITERS + readers; i++) {
		bool writes = i < WRITERS;
		int flags = i % 2 ? O_RDONLY | O_NONBLOCK : O_RDONLY;

		workers[i] = (struct worker){
			.fd = fickle_open(dev, writes ? O_WRONLY : flags),
			.id = i,
		};
		if (pthread_create(&workers[i].thread, NULL,
				   writes ? write_records : read_records,
				   &workers[i]))
			abort();
	}
}

static int finish(struct worker *worker)
{
	pthread_join(worker->thread, NULL);
	close(worker->fd);
	return worker->disorder ? -EBADMSG : worker->result;
}

static int make_loopback(struct fickle_dev **dev, struct prng *prng)
{
	struct fickle_settings settings = {};

	fickle_settings_put(&settings, FICKLE_SET_LOOPBACK, 1);
	fickle_settings_put(&settings, FICKLE_SET_ATOMIC_WRITE, 64);
	fickle_settings_put(&settings, FICKLE_SET_CAPACITY,
			    100 + prng_below(prng, 400));
	fickle_settings_put(&settings, FICKLE_SET_READ_WAKE, FICKLE_WAKE_EDGE);
	fickle_settings_put(&settings, FICKLE_SET_WAIT_QUEUES,
			    1 + prng_below(prng, 2));
	return fickle_create(dev, FICKLE_STREAM, NULL, &settings, 0);
}

TEST_F_TIMEOUT(stream, no_record_or_wake_up_is_lost, 120)
{
	struct worker workers[WRITERS + READERS];
	struct prng prng = { 1 };

	/* A lone reader has no other to cover for a wake-up that it missed. */
	for (int readers = 1; readers <= READERS; readers += READERS - 1) {
		fickle_close(self->dev);
		ASSERT_EQ(0, make_loopback(&self->dev, &prng));
		received = 0;
		start(self->dev, workers, readers);
		for (int i = 0; i < WRITERS; i++)
			EXPECT_EQ(sizeof(struct record), finish(&workers[i]));
		AWAIT(INPUT_BYTES, 0);
		STEP(.flags = FICKLE_STEP_END);
		for (int i = 0; i < readers; i++)
			EXPECT_EQ(0, finish(&workers[WRITERS + i]));
		EXPECT_EQ(WRITERS * RECORDS, atomic_load(&received));
	}
}

TEST_F_TIMEOUT(stream, destroy_ends_every_call_in_flight, 120)
{
	struct worker workers[WRITERS + READERS];
	struct prng prng = { 2 };

	for (int round = 0; round < 10; round++) {
		fickle_close(self->dev);
		ASSERT_EQ(0, make_loopback(&self->dev, &prng));
		ASSERT_LT(0, INJECT(.ops = READS | WRITES, .every = 17,
				    .action = FICKLE_ACTION_DELAY,
				    .time_ns = 1000));
		start(self->dev, workers, READERS);
		ASSERT_EQ(0, fickle_wait_for(self->dev, FICKLE_STAT_READS,
					     prng_below(&prng, 200), UINT64_MAX,
					     contract_timeout_ms()));
		ASSERT_EQ(0, fickle_destroy(self->dev));
		for (int i = 0; i < WRITERS + READERS; i++) {
			int result = finish(&workers[i]);

			/* A writer may have been quick enough to finish. */
			if (i >= WRITERS || result != sizeof(struct record))
				EXPECT_EQ(-ENODEV, result);
		}
	}
}

TEST_HARNESS_MAIN
