// SPDX-License-Identifier: GPL-2.0-only
/* A contract on one of fickle's streams, to start from. */
#include <fcntl.h>
#include <fickle.h>
#include <poll.h>

#include "contract.h"

TEST(input_is_reported_readable)
{
	struct pollfd reader = { .events = POLLIN };
	struct fickle_dev *dev;

	PROMISE("poll(2)");
	ASSERT_EQ(0, fickle_create(&dev, FICKLE_STREAM, NULL, NULL, 0));
	reader.fd = fickle_open(dev, O_RDONLY);
	ASSERT_LE(0, reader.fd);
	ASSERT_EQ(0, fickle_feed(dev, "x", PREMISE(1, 0), 0));
	EXPECT_EQ(1, poll(&reader, 1, contract_timeout_ms()));
	fickle_close(dev);
}

TEST_HARNESS_MAIN
