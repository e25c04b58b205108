// SPDX-License-Identifier: GPL-2.0-only
/*
 * line-client WAY: asks line-server on port 7000, and prints the answer.
 *
 *   asks		sends a line, and reads until it has one
 *   asks-twice		does so twice on one connection
 *   reads-once		takes one read for the answer, which is a mistake
 *   hangs-up		sends a line and the end at once, and reads to the end
 *   floods		sends many lines, and reads until it has as many
 */
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LINE "hello, world\n"
#define FLOOD 100

static void ask(int fd, const char *way)
{
	int lines = strcmp(way, "floods") ? 1 : FLOOD;
	char buf[4096];

	for (int i = 0; i < lines; i++) {
		if (send(fd, LINE, strlen(LINE), MSG_NOSIGNAL) < 0)
			err(1, "send");
	}
	if (!strcmp(way, "hangs-up"))
		shutdown(fd, SHUT_WR);
	while (lines) {
		ssize_t got = recv(fd, buf, sizeof(buf), 0);

		if (got <= 0)
			errx(1, "no whole answer");
		fwrite(buf, 1, got, stdout);
		while (got)
			lines -= buf[--got] == '\n';
		if (!strcmp(way, "reads-once"))
			break;
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_in port = { .sin_family = AF_INET,
				    .sin_port = htons(7000),
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	if (connect(fd, &port, sizeof(port)))
		err(1, "connect");
	ask(fd, argv[1]);
	if (!strcmp(argv[1], "asks-twice"))
		ask(fd, argv[1]);
	return 0;
}
