// SPDX-License-Identifier: GPL-2.0-only
/* Input and output with a far end: real, or a stream with the same preset. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "channel.h"
#include "contract_output.h"
#include "util/clock.h"

static char filler[65536];

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "channel: %s (%s)", what, fickle_error());
	return result;
}

static void open_stream(struct channel *channel)
{
	static const char *const presets[] = { "pipe", "socket", "pty" };
	bool one_way = channel->kind == CHANNEL_PIPE;
	struct fickle_settings settings = {};

	must(fickle_settings_preset(&settings, presets[channel->kind]),
	     "preset");
	must(fickle_create(&channel->dev, FICKLE_STREAM, NULL, &settings, 0),
	     "create");
	channel->in = fickle_open(channel->dev, one_way ? O_RDONLY : O_RDWR);
	channel->out = one_way ? fickle_open(channel->dev, O_WRONLY) :
				 channel->in;
}

static void open_pipes(struct channel *channel)
{
	int in[2], out[2];

	must(pipe2(in, O_NONBLOCK), "pipe");
	must(pipe2(out, O_NONBLOCK), "pipe");
	channel->in = in[0];
	channel->far_in = in[1];
	channel->far_out = out[0];
	channel->out = out[1];
}

static void open_pty(int ends[2])
{
	struct termios raw;

	ends[0] = (int)must(posix_openpt(O_RDWR | O_NOCTTY), "pty");
	must(unlockpt(ends[0]), "unlockpt");
	ends[1] = ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_NONBLOCK);
	must(tcgetattr(ends[1], &raw), "tcgetattr");
	cfmakeraw(&raw);
	must(tcsetattr(ends[1], TCSANOW, &raw), "tcsetattr");
}

static void open_two_way(struct channel *channel)
{
	int ends[2];

	if (channel->kind == CHANNEL_PTY)
		open_pty(ends);
	else
		must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends),
		     "socketpair");
	channel->in = ends[0];
	channel->out = ends[0];
	channel->far_in = ends[1];
	channel->far_out = ends[1];
}

void channel_open(struct channel *channel, enum channel_kind kind, bool real)
{
	*channel =
		(struct channel){ .kind = kind, .far_in = -1, .far_out = -1 };
	if (!real)
		open_stream(channel);
	else if (kind == CHANNEL_PIPE)
		open_pipes(channel);
	else
		open_two_way(channel);
	must(set_blocking(channel->in, false), "input");
	must(set_blocking(channel->out, false), "output");
}

static void close_pair(int *one, int *other)
{
	if (*one >= 0)
		close(*one);
	if (*other >= 0 && *other != *one)
		close(*other);
	*one = -1;
	*other = -1;
}

void channel_close(struct channel *channel)
{
	close_pair(&channel->in, &channel->out);
	close_pair(&channel->far_in, &channel->far_out);
	fickle_close(channel->dev);
	channel->dev = NULL;
}

void channel_feed(struct channel *channel, const void *buf, size_t size)
{
	if (channel->dev)
		must(fickle_feed(channel->dev, buf, size, 0), "feed");
	for (size_t done = 0; !channel->dev && done < size;)
		done += must(TEMP_FAILURE_RETRY(write(channel->far_in,
						      buf + done, size - done)),
			     "feed");
}

void channel_arrive(struct channel *channel, size_t size)
{
	channel_feed(channel, filler, size);
}

size_t channel_drain(struct channel *channel, void *buf, size_t size)
{
	ssize_t got;

	if (channel->dev)
		return must(fickle_drain_output(channel->dev, buf, size),
			    "drain");
	got = read(channel->far_out, buf, size);
	return got < 0 && errno == EAGAIN ? 0 : must(got, "drain");
}

void channel_fill(struct channel *channel)
{
	int result;

	do
		result = put(channel->out, sizeof(filler));
	while (result > 0);
	must(result == -EAGAIN ? 0 : -1, "fill");
}

void channel_empty(struct channel *channel)
{
	while (channel_drain(channel, filler, sizeof(filler)))
		;
}

static void shut(struct channel *channel, unsigned int flag, int how, int *far)
{
	int none = -1;

	if (channel->dev)
		must(fickle_feed(channel->dev, NULL, 0, flag), "step");
	else if (channel->kind == CHANNEL_SOCKET)
		must(shutdown(*far, how), "shutdown");
	else
		close_pair(far, &none);
}

void channel_end(struct channel *channel)
{
	shut(channel, FICKLE_STEP_END, SHUT_WR, &channel->far_in);
}

void channel_stop_reading(struct channel *channel)
{
	shut(channel, FICKLE_STEP_CLOSE, SHUT_RD, &channel->far_out);
}

void channel_hang_up(struct channel *channel)
{
	if (channel->dev)
		must(fickle_feed(channel->dev, NULL, 0, FICKLE_STEP_HANG_UP),
		     "hang up");
	else
		close_pair(&channel->far_in, &channel->far_out);
}

bool nobody_polls(struct channel *channel)
{
	return !fickle_wait_for(channel->dev, FICKLE_STAT_POLLERS, 0, 0,
				contract_timeout_ms());
}

const char *polls_traced(struct fickle_dev *dev)
{
	static char all[1024];
	struct fickle_event event;
	uint64_t cursor = 0;
	size_t used = 0;

	*all = '\0';
	while (used < sizeof(all) && fickle_trace(dev, &cursor, &event, 1) == 1)
		if (event.op == FICKLE_OP_POLL)
			used += snprintf(all + used, sizeof(all) - used,
					 " %llx", event.detail);
	return all;
}

int take(int fd, size_t size)
{
	return (int)contract_errno(read(fd, filler, size));
}

int put(int fd, size_t size)
{
	return (int)contract_errno(write(fd, filler, size));
}

int queued(int fd)
{
	int count;

	return ioctl(fd, FIONREAD, &count) ? -errno : count;
}

int set_blocking(int fd, bool blocking)
{
	int flags = fcntl(fd, F_GETFL) & ~O_NONBLOCK;

	return (int)contract_errno(
		fcntl(fd, F_SETFL, blocking ? flags : flags | O_NONBLOCK));
}

int ready_now(int fd, int events)
{
	struct pollfd one = { .fd = fd, .events = (short)events };

	return poll(&one, 1, 0) < 0 ? -errno : one.revents;
}

int epoll_change(int epoll, int op, int fd, unsigned int events)
{
	struct epoll_event event = { .events = events, .data.fd = fd };

	return (int)contract_errno(epoll_ctl(epoll, op, fd, &event));
}

int epoll_on(int fd, unsigned int events)
{
	int epoll = (int)must(epoll_create1(0), "epoll_create1");
	int result = epoll_change(epoll, EPOLL_CTL_ADD, fd, events);

	if (result)
		close(epoll);
	return result ?: epoll;
}

static int next_event(int epoll, int timeout_ms)
{
	struct epoll_event event;
	int count = epoll_wait(epoll, &event, 1, timeout_ms);

	return count > 0 ? (int)event.events : (int)contract_errno(count);
}

int event_now(int epoll)
{
	return next_event(epoll, 0);
}

int event_soon(int epoll)
{
	return next_event(epoll, contract_timeout_ms());
}

static bool proc_has(pid_t pid, const char *name, const char *part)
{
	char path[64], text[4096];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	fd = (int)must(open(path, O_RDONLY | O_CLOEXEC), path);
	text[must(read(fd, text, sizeof(text) - 1), path)] = '\0';
	close(fd);
	return strstr(text, part);
}

/* No event tells of it, but the other process runs whenever this one yields. */
static bool await_state(pid_t pid, const char *state)
{
	uint64_t deadline = clock_now() + contract_timeout_ms() * NSEC_PER_MSEC;

	while (!proc_has(pid, "stat", state) ||
	       proc_has(pid, "syscall", "running")) {
		if (proc_has(pid, "stat", ") Z ") || clock_now() > deadline)
			return false;
		sched_yield();
	}
	return true;
}

bool await_sleep(pid_t pid)
{
	return await_state(pid, ") S ");
}

bool await_disk_sleep(pid_t pid)
{
	return await_state(pid, ") D ");
}

bool stop_and_continue(pid_t pid)
{
	await_sleep(pid);
	return !kill(pid, SIGSTOP) &&
	       !waitid(P_PID, pid, &(siginfo_t){},
		       WSTOPPED | WEXITED | WNOWAIT) &&
	       !kill(pid, SIGCONT);
}
