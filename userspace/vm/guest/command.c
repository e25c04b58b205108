// SPDX-License-Identifier: GPL-2.0-only
/* Runs the job's command and carries its input, output and status. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "vm/guest/guest.h"

enum { OUTPUT, ERRORS, CHILDREN, TIMER, WATCHED };

/* Our ends of the command's descriptors 0 to 2. */
static int ours[3];

static void open_streams(const struct frame_start *start, int theirs[3])
{
	struct winsize size = { .ws_row = start->rows,
				.ws_col = start->columns };
	int ends[2];

	if (start->terminal) {
		if (openpty(&ours[0], &theirs[0], NULL, NULL, &size))
			give_up("cannot open a terminal: %m");
		ours[1] = ours[0];
		ours[2] = -1;
		theirs[1] = theirs[0];
		theirs[2] = theirs[0];
		return;
	}
	for (int i = 0; i < 3; i++) {
		if (pipe(ends))
			give_up("cannot make a pipe: %m");
		/* Lets any user open /dev/stdout. */
		fchmod(ends[0], 0666);
		ours[i] = ends[i == 0];
		theirs[i] = ends[i != 0];
	}
}

static void __noreturn execute(const struct job *job, const int theirs[3])
{
	sigset_t none;
	int error;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	for (int i = 0; i < 3; i++)
		dup2(theirs[i], i);
	closefrom(3);
	if (job->start.terminal)
		ioctl(0, TIOCSCTTY, 0);
	environ = job->env.items;
	execvp(job->argv.items[0], job->argv.items);
	error = errno;
	dprintf(2, "fickle: cannot run %s in the VM: %m\n", job->argv.items[0]);
	_exit(error == ENOENT ? 127 : 126);
}

/* A thread, so that a command which does not read holds up nothing else. */
static void *carry_input(void *unused)
{
	struct frame_header header;

	for (;;) {
		void *data = port_receive(&header);

		if (header.type == FRAME_WINDOW)
			ioctl(ours[0], TIOCSWINSZ, data);
		else if (header.size)
			write_fully(ours[0], data, header.size);
		else if (ours[0] != ours[1])
			close(ours[0]);
		free(data);
	}
	return NULL;
}

static void carry_output(struct pollfd *watched)
{
	static char data[FRAME_CHUNK - sizeof(struct frame_header)];

	for (int i = OUTPUT; i <= ERRORS; i++) {
		ssize_t size;

		if (!watched[i].revents)
			continue;
		size = read(watched[i].fd, data, sizeof(data));
		if (size > 0)
			port_send(FRAME_STDOUT + i, data, size);
		else
			watched[i].fd = -1;
	}
}

/* Ends what the command left running, then sends the output that is left. */
static void wind_up(const struct job *job, struct pollfd *watched)
{
	kill(-1, SIGKILL);
	while (poll(watched, ERRORS + 1, 0) > 0)
		carry_output(watched);
	sync_rw_folders(job);
}

static void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0)
		return;
	write_fully(fd, text, strlen(text));
	close(fd);
}

static void log_blocked_tasks(void)
{
	put("/proc/sys/kernel/printk", "7");
	put("/proc/sysrq-trigger", "w");
}

static uint32_t kernel_taint(void)
{
	FILE *file = fopen("/proc/sys/kernel/tainted", "r");
	char text[32] = "";

	if (file) {
		if (!fgets(text, sizeof(text), file))
			text[0] = '\0';
		fclose(file);
	}
	return strtoul(text, NULL, 10);
}

/* Init reaps every orphan. Returns whether @command was among the dead. */
static bool reap(int signals, pid_t command, uint32_t *status)
{
	struct signalfd_siginfo info;
	pid_t pid;
	int how;

	if (read(signals, &info, sizeof(info)) < 0)
		return false;
	while ((pid = waitpid(-1, &how, WNOHANG)) > 0) {
		if (pid != command)
			continue;
		*status = WIFEXITED(how) ? WEXITSTATUS(how) :
					   128 + WTERMSIG(how);
		return true;
	}
	return false;
}

static int watch_children(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, 0);
}

static int start_timer(uint64_t timeout)
{
	struct itimerspec when = { .it_value = { timeout / NSEC_PER_SEC,
						 timeout % NSEC_PER_SEC } };
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);

	timerfd_settime(fd, 0, &when, NULL);
	return fd;
}

void run_command(const struct job *job)
{
	struct pollfd watched[WATCHED] = {};
	struct frame_exited exited;
	pthread_t thread;
	int theirs[3];
	pid_t command;

	/* Warnings and worse, whatever was shown while booting. */
	put("/proc/sys/kernel/printk", "5");
	watched[CHILDREN].fd = watch_children();
	open_streams(&job->start, theirs);
	port_send(FRAME_STARTED, NULL, 0);
	command = fork();
	if (!command)
		execute(job, theirs);
	if (command < 0 || pthread_create(&thread, NULL, carry_input, NULL))
		give_up("cannot start the command; give the VM more memory");
	/* A terminal stays open, or it would hang up when nobody holds it. */
	for (int i = 0; i < 3 && !job->start.terminal; i++)
		close(theirs[i]);

	watched[OUTPUT].fd = ours[1];
	watched[ERRORS].fd = ours[2];
	watched[TIMER].fd = start_timer(job->start.timeout);
	for (int i = 0; i < WATCHED; i++)
		watched[i].events = POLLIN;
	for (;;) {
		if (poll(watched, WATCHED, -1) < 0)
			continue;
		carry_output(watched);
		if (watched[CHILDREN].revents &&
		    reap(watched[CHILDREN].fd, command, &exited.status))
			break;
		if (watched[TIMER].revents) {
			log_blocked_tasks();
			wind_up(job, watched);
			finish(FRAME_TIMED_OUT, NULL, 0);
		}
	}
	wind_up(job, watched);
	exited.taint = kernel_taint();
	finish(FRAME_EXITED, &exited, sizeof(exited));
}
