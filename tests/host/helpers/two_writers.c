// SPDX-License-Identifier: GPL-2.0-only
/*
 * One thread saves and acknowledges "a" while another is halfway through "b".
 * "careless a" or "careless b" acknowledges that file before its sync.
 * "one-printer" has the first thread print both lines.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_barrier_t turn;
static const char *careless = "";
static bool one_printer;

static int begin(const char *name)
{
	int fd = open(name, O_WRONLY);

	if (write(fd, "new", 3) != 3)
		_exit(1);
	return fd;
}

static void finish(int fd, const char *name, bool prints)
{
	if (strcmp(name, careless) != 0 && fsync(fd))
		_exit(1);
	if (prints)
		dprintf(STDOUT_FILENO, "%s\n", name);
	if (fsync(fd))
		_exit(1);
}

static void *save_b(void *unused)
{
	int fd = begin("b");

	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
	finish(fd, "b", !one_printer);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t other;

	one_printer = argc == 2;
	careless = argc == 3 ? argv[2] : "";
	pthread_barrier_init(&turn, NULL, 2);
	pthread_create(&other, NULL, save_b, NULL);
	pthread_barrier_wait(&turn);
	finish(begin("a"), "a", true);
	pthread_barrier_wait(&turn);
	pthread_join(other, NULL);
	if (one_printer)
		dprintf(STDOUT_FILENO, "b\n");
	return 0;
}
