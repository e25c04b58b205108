// SPDX-License-Identifier: GPL-2.0-only
/*
 * A relay for pipes that stays. HUP without IN is the end, which it never reads.
 * With an argument it closes its input then; without, it shows no sign of knowing.
 */
#include <poll.h>
#include <unistd.h>

#include "util/file.h"

int main(int argc, char **argv)
{
	struct pollfd in = { STDIN_FILENO, POLLIN, 0 };
	char buf[4096];

	while (poll(&in, 1, -1) > 0 && (in.revents & POLLIN)) {
		ssize_t got = read(in.fd, buf, sizeof(buf));

		if (got <= 0 || write_all(STDOUT_FILENO, buf, got))
			return 1;
	}
	if (argc > 1)
		close(in.fd);
	return pause();
}
