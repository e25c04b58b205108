// SPDX-License-Identifier: GPL-2.0-only
/*
 * Correct relays that a checker could take for broken.
 *
 *   careful-relay records	edge-triggered; reads once FIONREAD shows a whole record
 *   careful-relay so-error	collects an error with getsockopt(2), and goes on
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define RECORD 32
#define ENDED (EPOLLRDHUP | EPOLLHUP | EPOLLERR)

/* Returns what the read did. */
static ssize_t copy(size_t most)
{
	char buf[512 * RECORD];
	ssize_t got = read(0, buf, most < sizeof(buf) ? most : sizeof(buf));

	for (ssize_t done = 0, put; done<got; done += put> 0 ? put : 0) {
		put = write(1, buf + done, got - done);
		if (put < 0 && errno != EAGAIN)
			_exit(1);
		poll(&(struct pollfd){ 1, POLLOUT, 0 }, 1, -1);
	}
	return got;
}

static int copy_records(void)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLRDHUP | EPOLLET };
	int epoll = epoll_create1(0), queued;

	epoll_ctl(epoll, EPOLL_CTL_ADD, 0, &event);
	do {
		epoll_wait(epoll, &event, 1, -1);
		while (!ioctl(0, FIONREAD, &queued) && queued >= RECORD)
			copy(queued - queued % RECORD);
	} while (!(event.events & ENDED));
	while (copy(RECORD) > 0)
		;
	return 0;
}

static int collect_errors(void)
{
	struct pollfd in = { 0, POLLIN, 0 };
	ssize_t got = 1;
	int error;

	while ((got > 0 || (got && errno == EAGAIN)) && poll(&in, 1, -1) > 0) {
		if (in.revents & POLLERR)
			getsockopt(0, SOL_SOCKET, SO_ERROR, &error,
				   &(socklen_t){ sizeof(error) });
		else
			got = copy(~0U);
		errno = in.revents & POLLERR ? EAGAIN : errno;
	}
	return 0;
}

int main(int argc, char **argv)
{
	fcntl(0, F_SETFL, O_NONBLOCK);
	return strcmp(argv[1], "records") ? collect_errors() : copy_records();
}
