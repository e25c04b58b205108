// SPDX-License-Identifier: GPL-2.0-only
/* Everything at once on several CPUs, while the processes that do it are killed. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "contract.h"
#include "fs.h"
#include "lib/chaos.h"
#include "module.h"
#include "raw_disk.h"
#include "stress.h"
#include "util/clock.h"
#include "util/macros.h"

#define KEEPER_BLOCKS 8
#define FLUSHED_DATA_LOST 42

struct shared {
	struct chaos_tally tally;
	uint64_t read_back[2];
	uint64_t mounts;
	bool failing_allocations;
};

static struct shared *shared;
static struct test_fs formatted;

static void run_control(struct prng *prng)
{
	for (;;)
		chaos_control(prng, &shared->tally);
}

static void run_io(struct prng *prng)
{
	for (;;)
		chaos_io(prng, &shared->tally);
}

/* Faults and cuts come from another thread, at any moment. */
static void *harass(void *data)
{
	struct fickle_dev *dev = data;
	struct prng prng = { fickle_id(dev) };

	for (uint64_t writes = 0;; writes += 1 + prng_below(&prng, 8)) {
		fickle_wait_for(dev, FICKLE_STAT_WRITES, writes, UINT64_MAX,
				-1);
		if (!prng_below(&prng, 4))
			fickle_remove(dev, 0);
		/* Part of a new number over an old one can be less than both. */
		chaos_inject(&prng, dev, sizeof(uint64_t));
		if (!prng_below(&prng, 8))
			fickle_cut_power(dev, prng_below(&prng, 3), writes);
	}
	return NULL;
}

/* Each block holds one growing number, and may never fall below a synced one. */
static void keep(struct prng *prng, unsigned int type)
{
	static uint64_t block[RAW_BLOCK / 8]
		__attribute__((aligned(RAW_BLOCK)));
	uint64_t synced[KEEPER_BLOCKS] = {}, version = 0;
	struct fickle_dev *dev;
	pthread_t thread;

	while (fickle_create(&dev, type, NULL, NULL, 0))
		;
	while (pthread_create(&thread, NULL, harass, dev))
		;
	for (;;) {
		unsigned int index = prng_below(prng, KEEPER_BLOCKS);
		int fd = fickle_open(
			dev, O_RDWR | (prng_below(prng, 2) ? O_DIRECT : 0));

		version++;
		for (int i = 0; i < ARRAY_SIZE(block); i++)
			block[i] = version;
		if (pwrite(fd, block, RAW_BLOCK, index * RAW_BLOCK) ==
			    RAW_BLOCK &&
		    !fsync(fd))
			synced[index] = version;
		close(fd);
		fickle_restore_power(dev);

		index = prng_below(prng, KEEPER_BLOCKS);
		if (fickle_read_store(dev, FICKLE_VIEW_DURABLE,
				      index * RAW_BLOCK, block, RAW_BLOCK))
			continue;
		for (int i = 0; i < ARRAY_SIZE(block); i++) {
			if (block[i] >= synced[index] && block[i] <= version)
				continue;
			dprintf(STDOUT_FILENO,
				"# %s: word %d of block %u is %lu, not %lu to %lu\n",
				fickle_path(dev), i, index, block[i],
				synced[index], version);
			_exit(FLUSHED_DATA_LOST);
		}
		shared->read_back[type == FICKLE_DISK] += !!synced[index];
	}
}

static void keep_file(struct prng *prng)
{
	keep(prng, FICKLE_FILE);
}

static void keep_disk(struct prng *prng)
{
	keep(prng, FICKLE_DISK);
}

/* Its disk and its mount both go when it is killed, in whichever order. */
static void run_mounted(struct prng *prng)
{
	struct fickle_rule delay = { .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
				     .action = FICKLE_ACTION_DELAY,
				     .time_ns = 2000000 };
	static char data[3 * RAW_BLOCK];
	struct fickle_dev *dev;

	while (unshare(CLONE_NEWNS) ||
	       fickle_clone(&dev, formatted.disk, FICKLE_VIEW_CURRENT, NULL, 0))
		;
	while (mount(fickle_path(dev), formatted.dir, formatted.type, 0, NULL))
		;
	shared->mounts++;
	fickle_inject(dev, &delay);
	for (;;) {
		char name[] = { 'a' + prng_below(prng, 8), 0 };
		int fd =
			fs_open(&formatted, name, O_WRONLY | O_CREAT | O_TRUNC);

		if (write(fd, data, sizeof(data)) > 0 && prng_below(prng, 2))
			fsync(fd);
		close(fd);
	}
}

/* @life: about how many turns of the killer it gets to live for. */
static const struct role {
	void (*run)(struct prng *prng);
	unsigned int life;
} roles[] = {
	{ run_control, 8 }, { run_control, 8 },	 { run_io, 2 },
	{ run_io, 2 },	    { run_io, 2 },	 { keep_file, 16 },
	{ keep_disk, 16 },  { run_mounted, 16 },
};

static pid_t spawn(const struct role *role, uint64_t seed)
{
	struct prng prng = { seed };
	pid_t pid = fork();

	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGPIPE, SIG_IGN);
	/* ext4 does not promise to stay quiet when its allocations fail. */
	if (shared->failing_allocations && (seed & 1) &&
	    role->run != run_mounted)
		knob_set("/proc/self/make-it-fail", "1");
	role->run(&prng);
	_exit(1);
}

/* Returns how it ended, or -1 if it would not. */
static int kill_worker(pid_t pid)
{
	struct pollfd gone = { syscall(SYS_pidfd_open, pid, 0), POLLIN, 0 };
	int status = -1;

	kill(pid, SIGKILL);
	if (poll(&gone, 1, 60000) == 1)
		waitpid(pid, &status, 0);
	close(gone.fd);
	return status;
}

static bool all_has_happened(bool tell)
{
	bool all = shared->read_back[0] && shared->read_back[1] &&
		   shared->mounts;

	for (int act = 0; chaos_act_name(act); act++) {
		all &= !!shared->tally.done[act];
		if (tell)
			printf("# %s: %lu\n", chaos_act_name(act),
			       shared->tally.done[act]);
	}
	if (tell)
		printf("# read back: %lu and %lu; mounts: %lu\n",
		       shared->read_back[0], shared->read_back[1],
		       shared->mounts);
	return all;
}

FIXTURE(workers){};

FIXTURE_SETUP(workers)
{
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, shared);
	/* Only a debug kernel can, and then it does so in half of the lives. */
	shared->failing_allocations = !allocations_fail(1);
}

FIXTURE_TEARDOWN(workers)
{
	allocations_recover();
}

TEST_F_TIMEOUT(workers, nothing_hangs_or_leaks_and_flushed_data_reads_back,
	       STRESS_TIMEOUT)
{
	uint64_t end = clock_now() + stress_seconds(4, 600) * NSEC_PER_SEC,
		 used, kills = 0;
	struct prng prng = { stress_seed() };
	pid_t pids[ARRAY_SIZE(roles)];

	ASSERT_EQ(0, fs_make(&formatted, "ext4"));
	ASSERT_EQ(0, fs_unmount(&formatted));
	used = module_memory_used();
	fflush(stdout);
	for (int i = 0; i < ARRAY_SIZE(roles); i++)
		pids[i] = spawn(&roles[i], prng_next(&prng));

	/* A slow machine gets longer, so that the run is not an empty one. */
	while (clock_now() <
	       end + (all_has_happened(false) ? 0 : 300 * NSEC_PER_SEC)) {
		unsigned int i = prng_below(&prng, ARRAY_SIZE(roles));

		EXPECT_EQ(-EWOULDBLOCK, module_unload());
		/* This paces the killing; nothing depends on it. */
		poll(NULL, 0, prng_below(&prng, 30));
		if (prng_below(&prng, roles[i].life))
			continue;
		ASSERT_EQ(SIGKILL, kill_worker(pids[i]));
		pids[i] = spawn(&roles[i], prng_next(&prng));
		kills++;
	}
	for (int i = 0; i < ARRAY_SIZE(roles); i++)
		EXPECT_EQ(SIGKILL, kill_worker(pids[i]));
	printf("# kills: %lu\n", kills);
	EXPECT_TRUE(all_has_happened(true));
	chaos_destroy_all();
	EXPECT_TRUE(module_memory_returns_to(used));
	fs_free(&formatted);
}

TEST_HARNESS_MAIN
