// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads each put records into a file of their own, and stop at any error. The one
 * mistake: they acknowledge a record before its sync, unless given "careful".
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static const char *const names[] = { "red", "green", "blue" };
static pthread_barrier_t round_over;
static int careful;

/* exit() would flush what another thread is printing, which then comes twice. */
static void *work(void *name)
{
	int fd = open(name, O_WRONLY | O_APPEND);

	for (int count = 1; count <= 3; count++) {
		if (write(fd, "x", 1) != 1 || (careful && fdatasync(fd)))
			_exit(1);
		pthread_barrier_wait(&round_over);
		dprintf(STDOUT_FILENO, "%s %d\n", (char *)name, count);
		if (fdatasync(fd))
			_exit(1);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[3];

	careful = argc > 1;
	pthread_barrier_init(&round_over, NULL, 3);
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, work, (void *)names[i]);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
