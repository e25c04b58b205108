// SPDX-License-Identifier: GPL-2.0-only
/* MSG_ZEROCOPY's notifications, on the loopback of a private network namespace. */
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <time.h>

#include <linux/errqueue.h>

#include "contract.h"

#define LENGTH 4096

FIXTURE(loopback)
{
	int sender;
	int receiver;
	char data[LENGTH];
};

FIXTURE_VARIANT(loopback)
{
	int type;
};

FIXTURE_VARIANT_ADD(loopback, tcp){ SOCK_STREAM };
FIXTURE_VARIANT_ADD(loopback, udp){ SOCK_DGRAM };

static int allow_zerocopy(int fd, int on)
{
	return setsockopt(fd, SOL_SOCKET, SO_ZEROCOPY, &on, sizeof(on));
}

FIXTURE_SETUP(loopback)
{
	struct sockaddr_in at = { .sin_family = AF_INET,
				  .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct ifreq lo = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	bool stream = variant->type == SOCK_STREAM;
	socklen_t size = sizeof(at);
	int bound;

	REQUIRE(!unshare(CLONE_NEWNET), "no network namespaces");
	bound = socket(AF_INET, variant->type, 0);
	REQUIRE(bound >= 0, "no IPv4");
	ASSERT_EQ(0, ioctl(bound, SIOCSIFFLAGS, &lo));
	ASSERT_EQ(0, bind(bound, (struct sockaddr *)&at, size));
	ASSERT_EQ(0, getsockname(bound, (struct sockaddr *)&at, &size));
	ASSERT_EQ(0, stream ? listen(bound, 1) : 0);

	self->sender = socket(AF_INET, variant->type, 0);
	REQUIRE(!allow_zerocopy(self->sender, 1), "no SO_ZEROCOPY");
	ASSERT_EQ(0, connect(self->sender, (struct sockaddr *)&at, size));
	self->receiver = stream ? accept(bound, NULL, NULL) : bound;
	ASSERT_LE(0, self->receiver);
	if (!stream) {
		ASSERT_EQ(0, getsockname(self->sender, (struct sockaddr *)&at,
					 &size));
		ASSERT_EQ(0, connect(bound, (struct sockaddr *)&at, size));
	}
}

FIXTURE_TEARDOWN(loopback)
{
	close(self->sender);
	close(self->receiver);
}

/* Returns the events of a poll for none, which only errors can end. */
static int await_error_queue(int fd, int timeout_ms)
{
	struct pollfd errors = { .fd = fd };

	return poll(&errors, 1, timeout_ms) < 0 ? -errno : errors.revents;
}

static int next_notification(int fd, struct sock_extended_err *note)
{
	char control[128] __attribute__((aligned(8)));
	struct msghdr message = { .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct cmsghdr *header;

	await_error_queue(fd, contract_timeout_ms());
	if (recvmsg(fd, &message, MSG_ERRQUEUE) < 0)
		return -errno;
	header = CMSG_FIRSTHDR(&message);
	if (!header)
		return -ENOMSG;
	memcpy(note, CMSG_DATA(header), sizeof(*note));
	return note->ee_origin == SO_EE_ORIGIN_ZEROCOPY ? 0 : -ENOMSG;
}

#define SEND(flags) \
	ASSERT_EQ(LENGTH, send(self->sender, self->data, LENGTH, flags))
#define RECEIVE(buf) \
	ASSERT_EQ(LENGTH, recv(self->receiver, buf, LENGTH, MSG_WAITALL))
/* A reply acknowledges all that was received, which ends the sender's hold. */
#define ROUND_TRIP()                                                \
	do {                                                        \
		ASSERT_EQ(1, send(self->receiver, "", 1, 0));       \
		ASSERT_EQ(1, recv(self->sender, self->data, 1, 0)); \
	} while (0)

TEST_F(loopback, a_send_is_notified_as_copied)
{
	struct sock_extended_err note;

	OBSERVATION();
	SEND(PREMISE(MSG_ZEROCOPY, 0));
	RECEIVE(self->data);
	OBSERVE_BOOL("pollerr",
		     await_error_queue(self->sender, contract_timeout_ms()) ==
			     POLLERR);
	ASSERT_EQ(0, next_notification(self->sender, &note));
	OBSERVE("range", "%u-%u", note.ee_info, note.ee_data);
	OBSERVE_RESULT("errno", -(long)note.ee_errno);
	OBSERVE_BOOL("copied", note.ee_code & SO_EE_CODE_ZEROCOPY_COPIED);
}

/* How the ranges are merged depends on timing; what they cover does not. */
TEST_F(loopback, notifications_count_only_zerocopy_sends_that_succeed)
{
	struct sock_extended_err note;
	unsigned int notified = 0;

	OBSERVATION();
	SEND(MSG_ZEROCOPY);
	SEND(PREMISE(0, MSG_ZEROCOPY));
	ASSERT_EQ(-1, send(self->sender, (void *)8, LENGTH, MSG_ZEROCOPY));
	SEND(MSG_ZEROCOPY);
	for (int i = 0; i < 3; i++)
		RECEIVE(self->data);
	ROUND_TRIP();

	while (await_error_queue(self->sender, 0) == POLLERR) {
		ASSERT_EQ(0, next_notification(self->sender, &note));
		notified += note.ee_data - note.ee_info + 1;
	}
	OBSERVE_RESULT("notified", notified);
}

TEST_F(loopback, the_flag_is_ignored_without_the_socket_option)
{
	OBSERVATION();
	ASSERT_EQ(0, allow_zerocopy(self->sender, PREMISE(0, 1)));
	SEND(MSG_ZEROCOPY);
	RECEIVE(self->data);
	ROUND_TRIP();
	OBSERVE_BOOL("notified", await_error_queue(self->sender, 0));
}

TEST_F(loopback, a_buffer_may_change_once_it_is_notified)
{
	struct sock_extended_err note;
	char got[LENGTH];

	OBSERVATION();
	memset(self->data, PREMISE('A', 'B'), LENGTH);
	SEND(MSG_ZEROCOPY);
	ASSERT_EQ(0, next_notification(self->sender, &note));
	memset(self->data, 'B', LENGTH);
	RECEIVE(got);
	OBSERVE("received", "%s", memchr(got, 'B', LENGTH) ? "new" : "old");
}

TEST_HARNESS_MAIN
