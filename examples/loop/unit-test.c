// SPDX-License-Identifier: GPL-2.0-only
/* A project's own unit test: does its read loop survive EINTR and short reads? */
#include <assert.h>
#include <fickle.h>

#include "read-fully.h"

int main(void)
{
	struct fickle_rule interrupt = { .ops = FICKLE_OP_BIT(FICKLE_OP_READ),
					 .nth = 2,
					 .count = 1,
					 .action = FICKLE_ACTION_ERRNO,
					 .error = EINTR };
	struct fickle_dev *dev;
	char buf[16] = "";
	int rule, fd;

	if (fickle_create(&dev, FICKLE_STREAM, NULL, NULL, 0) ||
	    fickle_set(dev, FICKLE_SET_MAX_READ, 3) ||
	    fickle_feed(dev, "hello world", 11, FICKLE_STEP_END))
		errx(1, "%s", fickle_error());
	rule = fickle_inject(dev, &interrupt);
	fd = fickle_open(dev, O_RDONLY);

	assert(read_fully(fd, buf, sizeof(buf)) == 11);
	assert(strcmp(buf, "hello world") == 0);
	assert(fickle_hits(dev, rule) == 1); /* The fault did happen. */
	fickle_close(dev);
}
