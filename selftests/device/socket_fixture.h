/* SPDX-License-Identifier: GPL-2.0-only */
/* Real stream sockets for the tests of the socket device. */
#ifndef SELFTESTS_SOCKET_FIXTURE_H
#define SELFTESTS_SOCKET_FIXTURE_H

#include <fickle.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "contract_output.h"

#define READS FICKLE_OP_BIT(FICKLE_OP_READ)
#define WRITES FICKLE_OP_BIT(FICKLE_OP_WRITE)
#define ACCEPTS FICKLE_OP_BIT(FICKLE_OP_ACCEPT)

static inline bool soon(int fd, short events)
{
	return poll(&(struct pollfd){ fd, events, 0 }, 1,
		    contract_timeout_ms()) == 1;
}

/* On loopback, at an address that the kernel chooses. */
static inline int listen_on(int family)
{
	struct sockaddr_in6 six = { AF_INET6, .sin6_addr = in6addr_loopback };
	struct sockaddr_in four = { .sin_family = family,
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = family == AF_UNIX ? sizeof(sa_family_t) : sizeof(four);
	int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0);

	if (family == AF_INET6 ? bind(fd, &six, sizeof(six)) :
				 bind(fd, &four, size))
		abort();
	if (listen(fd, 64))
		abort();
	return fd;
}

/* A blocking socket whose writes leave at once, or -1. */
static inline int connect_to(int listener)
{
	struct sockaddr_storage address = {};
	socklen_t size = sizeof(address);
	int fd, on = 1;

	getsockname(listener, (struct sockaddr *)&address, &size);
	fd = socket(address.ss_family, SOCK_STREAM, 0);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (!connect(fd, (struct sockaddr *)&address, size))
		return fd;
	close(fd);
	return -1;
}

#endif
