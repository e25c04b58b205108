// SPDX-License-Identifier: GPL-2.0-only
/* Brings the guest up, takes a job from the launcher and runs it. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/random.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/clock.h"
#include "vm/guest/guest.h"

/* A fast checksum is @optional: it may not suit the CPU, or be blacklisted. */
static void load_module(const char *path, bool optional)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || (syscall(SYS_finit_module, fd, "", 0) && !optional))
		give_up("cannot load %s: %m", path);
	close(fd);
}

static void load_boot_modules(void)
{
	glob_t found;

	if (glob("/modules/*", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		load_module(found.gl_pathv[i],
			    strstr(found.gl_pathv[i], "crc32"));
		unlink(found.gl_pathv[i]);
	}
	globfree(&found);
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	/* A kernel without networking is good for most jobs. */
	if (fd < 0)
		return;
	ioctl(fd, SIOCSIFFLAGS, &request);
	close(fd);
}

static void add_word(struct words *words, char *word)
{
	char **items;

	items = reallocarray(words->items, words->count + 2, sizeof(word));
	if (!items)
		give_up("out of memory; give the VM more");
	items[words->count++] = word;
	items[words->count] = NULL;
	words->items = items;
}

static void receive_job(struct job *job)
{
	struct frame_header header;

	for (;;) {
		char *data = port_receive(&header);

		switch (header.type) {
		case FRAME_ARGUMENT:
			add_word(&job->argv, data);
			break;
		case FRAME_VARIABLE:
			add_word(&job->env, data);
			break;
		case FRAME_RW:
			add_word(&job->rw, data);
			break;
		case FRAME_DIRECTORY:
			job->directory = data;
			break;
		case FRAME_KERNEL:
			job->kernel = data;
			break;
		case FRAME_MODULE:
			job->module = data;
			break;
		default:
			memcpy(&job->start, data, sizeof(job->start));
			free(data);
			return;
		}
	}
}

/* Guests that start from one snapshot have its time and its random numbers. */
static void leave_snapshot_behind(const struct frame_start *start)
{
	struct timespec now = { start->now / NSEC_PER_SEC,
				start->now % NSEC_PER_SEC };
	struct {
		int bits, size;
		uint8_t seed[sizeof(start->seed)];
	} entropy = { 8 * sizeof(start->seed), sizeof(start->seed), {} };
	int fd = open("/dev/urandom", O_WRONLY);

	clock_settime(CLOCK_REALTIME, &now);
	memcpy(entropy.seed, start->seed, sizeof(start->seed));
	if (ioctl(fd, RNDADDENTROPY, &entropy) || ioctl(fd, RNDRESEEDCRNG))
		give_up("cannot seed the random numbers: %m");
	close(fd);
}

int main(void)
{
	static struct job job;

	/* It mounts over / and loads modules: never do that on a host. */
	if (getpid() != 1 || access("/modules", F_OK))
		return 2;

	mount_kernel_filesystems();
	load_boot_modules();
	raise_loopback();
	port_open();
	port_send(FRAME_BOOTED, NULL, 0);

	receive_job(&job);
	leave_snapshot_behind(&job.start);
	enter_host_root(&job);
	if (job.module)
		load_module(job.module, false);
	run_command(&job);
}
