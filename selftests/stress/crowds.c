// SPDX-License-Identifier: GPL-2.0-only
/* The limits that it takes tens of thousands of objects to reach. */
/* test-tags: slow */
#include "../device/disk.h"
#include "ring.h"
#include "stress.h"

TEST_F_TIMEOUT(disk, parking_stops_at_its_limit, STRESS_TIMEOUT)
{
	struct fickle_wait wait = { .dev = fickle_id(self->dev),
				    .stat = FICKLE_STAT_CUTS,
				    .min = 1,
				    .max = 1,
				    .time_ns = FICKLE_MAX_TIME_NS };
	int control = fickle_control_fd(self->dev);
	struct io_uring_params params = { .flags = IORING_SETUP_CQSIZE,
					  .cq_entries = FICKLE_MAX_PARKED };
	struct ring ring = {};

	ASSERT_EQ(0, ring_open_with(&ring, RING_ENTRIES, &params));
	for (int i = 1; i <= FICKLE_MAX_PARKED; i++) {
		ring_command(&ring, 1, control, FICKLE_CMD_WAIT, &wait,
			     sizeof(wait));
		if (i % RING_ENTRIES == 0)
			ASSERT_EQ(RING_ENTRIES, ring_submit(&ring));
	}
	ASSERT_EQ(-ENOSPC,
		  fickle_wait_for(self->dev, FICKLE_STAT_CUTS, 1, 1, 1000));
	EXPECT_TRUE(NAMES("65536 parked"));

	ASSERT_LT(0, TRY_RULE(.ops = WRITES, HOLD));
	EXPECT_EQ(-ENOSPC, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(2, fickle_stat(self->dev, FICKLE_STAT_STARVED));
	ASSERT_EQ(0, fickle_destroy(self->dev));
	for (int i = 0; i < FICKLE_MAX_PARKED; i++)
		ASSERT_EQ(-ENODEV, ring_result(&ring, 1));
	ring_close(&ring);
}

TEST_F_TIMEOUT(disk, devices_stop_at_their_limit, STRESS_TIMEOUT)
{
	struct fickle_create create = { .type = FICKLE_STREAM };
	int control = fickle_control_fd(self->dev), id, last = 0;
	struct fickle_info info;
	uint64_t cursor = 0;
	int count = 0;

	do {
		create.owner_fd = 0;
		id = fickle_command(control, FICKLE_CMD_CREATE, &create,
				    sizeof(create));
		last = id > 0 ? id : last;
	} while (id > 0);
	EXPECT_EQ(-ENOSPC, id);
	EXPECT_TRUE(NAMES("16384 devices"));
	while (fickle_devices(&cursor, &info, 1) == 1)
		count++;
	EXPECT_EQ(FICKLE_MAX_DEVICES, count);

	for (id = fickle_id(self->dev) + 1; id <= last; id++) {
		struct fickle_target target = { .dev = id };

		ASSERT_EQ(0, fickle_command(control, FICKLE_CMD_DESTROY,
					    &target, sizeof(target)));
	}
}

TEST_HARNESS_MAIN
