// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading, over and over, and against processes that use it. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "contract.h"
#include "lib/chaos.h"
#include "module.h"
#include "raw_disk.h"
#include "stress.h"
#include "util/clock.h"

/* Closed rings and dead processes let go of their files a little later. */
static int unload_when_idle(void)
{
	uint64_t end = clock_now() + 60 * NSEC_PER_SEC;
	int err;

	while ((err = module_unload()) == -EWOULDBLOCK && clock_now() < end)
		sched_yield();
	return err;
}

FIXTURE(module){};

FIXTURE_SETUP(module)
{
	REQUIRE(getenv("FICKLE_MODULE"),
		"FICKLE_MODULE does not name fickle.ko");
	/* A test that failed may have left it out, and another would wait for ever. */
	if (access(FICKLE_CONTROL_PATH, F_OK))
		ASSERT_EQ(0, module_load());
}

FIXTURE_TEARDOWN(module)
{
	if (getenv("FICKLE_MODULE"))
		module_load();
}

TEST_F(module, any_open_node_pins_it)
{
	static const char *const nodes[] = {
		FICKLE_CONTROL_PATH,	   "/dev/fickle/stream0",
		"/dev/fickle/file0",	   "/dev/fickle/disk0",
		"/dev/fickle/disk0.marks",
	};

	ASSERT_EQ(0, unload_when_idle());
	for (int i = 0; i < ARRAY_SIZE(nodes); i++) {
		int fd;

		ASSERT_EQ(0, module_load());
		fd = open(nodes[i], O_WRONLY);
		ASSERT_LE(0, fd);
		EXPECT_EQ(-EWOULDBLOCK, module_unload());
		close(fd);
		EXPECT_EQ(0, module_unload());
	}
}

TEST_F(module, an_owner_descriptor_pins_it)
{
	struct fickle_create create = { .type = FICKLE_STREAM,
					.flags = FICKLE_CREATE_OWNED };
	int control;

	ASSERT_EQ(0, unload_when_idle());
	ASSERT_EQ(0, module_load());
	control = fickle_control_open();
	ASSERT_LT(0, fickle_command(control, FICKLE_CMD_CREATE, &create,
				    sizeof(create)));
	close(control);
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	ASSERT_EQ(0, close(create.owner_fd));
	EXPECT_EQ(0, module_unload());
}

TEST_F_TIMEOUT(module, unloading_takes_used_devices_along, STRESS_TIMEOUT)
{
	struct prng prng = { stress_seed() };
	struct chaos_tally tally = {};

	for (int cycle = 0; cycle < stress_rounds(3, 100); cycle++) {
		struct raw_disk raw = {};

		ASSERT_EQ(0, unload_when_idle());
		ASSERT_EQ(-ENOENT,
			  contract_errno(access(FICKLE_DEVICE_DIR, F_OK)));
		ASSERT_EQ(0, module_load());

		ASSERT_EQ(0, fickle_attach(&raw.dev, "disk0"));
		ASSERT_EQ(0, raw_open(&raw));
		ASSERT_EQ(0, raw_read(&raw, 0, RAW_BLOCK));
		ASSERT_EQ(0, fickle_start_log(raw.dev, 0, 0));
		ASSERT_EQ(0, raw_write(&raw, 0, RAW_BLOCK, 'A'));
		raw_free(&raw);
		for (int i = 0; i < 20; i++)
			chaos_control(&prng, &tally);
	}
}

TEST_F_TIMEOUT(module, unloading_races_with_opens, STRESS_TIMEOUT)
{
	static const char *const nodes[] = { "/dev/fickle/stream0",
					     "/dev/fickle/file0",
					     "/dev/fickle/disk0",
					     FICKLE_CONTROL_PATH };
	uint64_t *opens = mmap(NULL, sizeof(*opens), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (unsigned int i = 0;; i++) {
			int fd = open(nodes[i % ARRAY_SIZE(nodes)],
				      O_WRONLY | O_NONBLOCK);

			if (fd >= 0 && !close(fd))
				__atomic_fetch_add(opens, 1, __ATOMIC_RELAXED);
			sched_yield();
		}
	}
	for (int cycle = 0; cycle < stress_rounds(3, 100); cycle++) {
		uint64_t before = __atomic_load_n(opens, __ATOMIC_RELAXED);

		while (__atomic_load_n(opens, __ATOMIC_RELAXED) == before)
			sched_yield();
		ASSERT_EQ(0, unload_when_idle());
		ASSERT_EQ(0, module_load());
	}
	kill(child, SIGKILL);
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(SIGKILL, status);
}

TEST_HARNESS_MAIN
