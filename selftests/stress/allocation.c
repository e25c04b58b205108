// SPDX-License-Identifier: GPL-2.0-only
/* Fails each allocation and user copy in the life of a device in turn. */
/* test-tags: debug-kernel */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "channel.h"
#include "contract.h"
#include "module.h"
#include "raw_disk.h"
#include "stress.h"

#define LOST 1

static char data[3 * RAW_BLOCK] __attribute__((aligned(RAW_BLOCK)));

static void use_stream(struct fickle_dev *dev, int fd)
{
	fickle_feed(dev, data, sizeof(data), 0);
	if (read(fd, data, RAW_BLOCK) > 0 && write(fd, data, sizeof(data)) > 0)
		fickle_drain_output(dev, data, sizeof(data));
}

static void use_log(struct fickle_dev *dev)
{
	struct fickle_log_range range = { .length = 512 };
	int marks = fickle_open_marks(dev, 0);

	if (write(marks, "line\n", 5) > 0 && !fickle_stop_log(dev) &&
	    !fickle_read_log(dev, &range, data) &&
	    !fickle_copy_from(dev, dev, FICKLE_VIEW_LOG_BASE) &&
	    !fickle_apply_log(dev, dev, &range, 1))
		fickle_write_store(dev, 1 << 29, data, 512);
	close(marks);
}

static bool is_durable(struct fickle_dev *dev)
{
	return raw_peek(dev, FICKLE_VIEW_DURABLE, 0, 512 + sizeof(data)) == 'A';
}

/* Steps may fail, but what was synced must then be there. */
static int life_cycle(unsigned int type)
{
	struct fickle_rule delay = { .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
				     .count = 1,
				     .action = FICKLE_ACTION_DELAY };
	struct fickle_settings settings = {};
	struct fickle_dev *dev;
	int fd, result = 0;

	fickle_settings_put(&settings, FICKLE_SET_TRACE_EVENTS, 16);
	if (type != FICKLE_STREAM)
		fickle_settings_put(&settings, FICKLE_SET_UNIT, 512);
	if (fickle_create(&dev, type, NULL, &settings, 0))
		return 0;
	fickle_inject(dev, &delay);
	fickle_wait_for(dev, FICKLE_STAT_RULES, 0, 1, 0);
	fickle_start_log(dev, 0, 0);
	fd = fickle_open(dev, O_RDWR | (type == FICKLE_DISK ? O_DIRECT :
							      O_NONBLOCK));
	memset(data, 'A', sizeof(data));
	if (type == FICKLE_STREAM) {
		use_stream(dev, fd);
	} else if (pwrite(fd, data, 512, 0) == 512 &&
		   pwrite(fd, data, sizeof(data), 512) == sizeof(data) &&
		   !fsync(fd)) {
		/* The one failure may strike a look, but not two. */
		if (!is_durable(dev))
			result = is_durable(dev) ? 0 : LOST;
		if (pwrite(fd, data, sizeof(data), 1 << 20) > 0)
			fickle_cut_power(dev, FICKLE_KEEP_RANDOM, 1);
	}
	close(fd);
	if (type == FICKLE_DISK)
		use_log(dev);
	fickle_close(dev);
	return result;
}

FIXTURE(each){};

FIXTURE_VARIANT(each)
{
	unsigned int type;
};

FIXTURE_VARIANT_ADD(each, stream){ FICKLE_STREAM };
FIXTURE_VARIANT_ADD(each, file){ FICKLE_FILE };
FIXTURE_VARIANT_ADD(each, disk){ FICKLE_DISK };

FIXTURE_SETUP(each)
{
	REQUIRE(!allocations_fail(0), "the kernel cannot fail allocations");
}

FIXTURE_TEARDOWN(each)
{
	allocations_recover();
}

TEST_F_TIMEOUT(each, failed_allocation_loses_and_leaks_nothing, STRESS_TIMEOUT)
{
	uint64_t used = module_memory_used();
	bool failed = true;
	int nth, result;

	for (nth = 1; failed; nth++) {
		allocation_fail(nth);
		result = life_cycle(variant->type);
		failed = allocation_failed();
		ASSERT_EQ(0, result);
		ASSERT_TRUE(module_memory_returns_to(used))
		{
			TH_LOG("after failing allocation %d", nth);
		}
	}
	TH_LOG("failed each of %d allocations", nth - 2);
	EXPECT_LT(10, nth);
}

/* Minors are handed out in turn, so an old node can reach a device being made. */
static __attribute__((noreturn)) void write_through_stale_nodes(dev_t *next)
{
	char path[] = "/dev/fickle-stale";

	for (;;) {
		dev_t wanted = __atomic_load_n(next, __ATOMIC_RELAXED);

		unlink(path);
		mknod(path, S_IFCHR | 0600, wanted);
		while (wanted == __atomic_load_n(next, __ATOMIC_RELAXED)) {
			int fd = open(path, O_WRONLY | O_NONBLOCK);

			put(fd, 1);
			close(fd);
		}
	}
}

static dev_t next_node(void)
{
	struct fickle_dev *dev;
	struct stat status;

	if (fickle_create(&dev, FICKLE_STREAM, NULL, NULL, 0) ||
	    stat(fickle_path(dev), &status))
		abort();
	fickle_close(dev);
	return makedev(major(status.st_rdev), minor(status.st_rdev) + 1);
}

TEST_F_TIMEOUT(each, failed_creation_lets_no_opener_in, STRESS_TIMEOUT)
{
	dev_t *next = mmap(NULL, sizeof(*next), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t used = module_memory_used();
	pid_t opener = fork();
	bool failed = true;

	if (!opener)
		write_through_stale_nodes(next);
	for (int nth = 1; failed; nth++) {
		struct fickle_dev *dev = NULL;

		*next = next_node();
		allocation_fail(nth);
		fickle_create(&dev, variant->type, NULL, NULL, 0);
		failed = allocation_failed();
		fickle_close(dev);
	}
	kill(opener, SIGKILL);
	waitpid(opener, NULL, 0);
	unlink("/dev/fickle-stale");
	EXPECT_TRUE(module_memory_returns_to(used));
}

TEST_HARNESS_MAIN
