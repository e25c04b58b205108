// SPDX-License-Identifier: GPL-2.0-only
/* The control node: the lives of devices, settings, and the envelope. */
#include <fcntl.h>
#include <fickle.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "devices.h"
#include "contract.h"
#include "util/macros.h"

FIXTURE(any)
{
	struct fickle_dev *dev;
};

FIXTURE_VARIANT(any)
{
	unsigned int type;
	const char *default_name;
};

FIXTURE_VARIANT_ADD(any, stream){ FICKLE_STREAM, "stream0" };
FIXTURE_VARIANT_ADD(any, file){ FICKLE_FILE, "file0" };
FIXTURE_VARIANT_ADD(any, disk){ FICKLE_DISK, "disk0" };

FIXTURE_SETUP(any)
{
	ASSERT_EQ(0,
		  fickle_create(&self->dev, variant->type, "Test_-1", NULL, 0));
}

FIXTURE_TEARDOWN(any)
{
	fickle_close(self->dev);
}

static int exists(const char *name)
{
	struct fickle_dev *dev;
	int err = fickle_attach(&dev, name);

	fickle_close(dev);
	return !err;
}

TEST_F(any, loading_makes_a_device_of_this_type)
{
	struct fickle_info info;
	struct fickle_dev *dev;

	ASSERT_EQ(0, fickle_attach(&dev, variant->default_name));
	ASSERT_EQ(0, fickle_get_info(dev, &info));
	EXPECT_EQ(variant->type, info.type);
	EXPECT_FALSE(info.state & FICKLE_STATE_OWNED);
	fickle_close(dev);
}

TEST_F(any, its_node_is_private_and_has_the_number_in_its_info)
{
	struct fickle_info info;
	struct stat node;

	ASSERT_EQ(0, stat("/dev/fickle/Test_-1", &node));
	ASSERT_EQ(0, fickle_get_info(self->dev, &info));
	EXPECT_EQ((variant->type == FICKLE_DISK ? S_IFBLK : S_IFCHR) | 0600,
		  node.st_mode);
	EXPECT_EQ(makedev(info.major, info.minor), node.st_rdev);
	EXPECT_TRUE(exists("/dev/fickle/Test_-1"));
}

TEST_F(any, a_node_that_leads_to_another_device_is_refused)
{
	const char *path = fickle_path(self->dev);
	struct fickle_dev *other;
	struct stat node;

	ASSERT_EQ(0, fickle_create(&other, variant->type, NULL, NULL, 0));
	ASSERT_EQ(0, stat(fickle_path(other), &node));
	ASSERT_EQ(0, unlink(path));
	ASSERT_EQ(0, mknod(path, node.st_mode, node.st_rdev));
	EXPECT_EQ(-ESTALE, fickle_open(self->dev, O_RDWR));
	EXPECT_EQ(0, fickle_stat(other, FICKLE_STAT_OPEN));
	EXPECT_EQ(0, unlink(path));
	fickle_close(other);
}

TEST_F(any, a_name_is_taken_until_destroyed_and_an_id_for_ever)
{
	struct fickle_dev *again;
	int fd = fickle_open(self->dev, O_RDWR);

	ASSERT_LE(0, fd);
	EXPECT_EQ(-EEXIST,
		  fickle_create(&again, FICKLE_DISK, "Test_-1", NULL, 0));
	ASSERT_EQ(0, fickle_destroy(self->dev));
	EXPECT_EQ(-ENODEV, fickle_destroy(self->dev));
	ASSERT_EQ(0, fickle_create(&again, variant->type, "Test_-1", NULL, 0));
	EXPECT_LT(fickle_id(self->dev), fickle_id(again));
	/* The old descriptor does not reach the new device. */
	EXPECT_EQ(-1, write(fd, "x", 1) < 0 ? -1 : fsync(fd));
	EXPECT_EQ(0, fickle_stat(again, FICKLE_STAT_WRITES));
	fickle_close(again);
	close(fd);
}

TEST_F(any, a_killed_process_leaves_only_what_it_asked_to_keep)
{
	struct fickle_dev *dev;
	int status;
	pid_t child = fork();

	if (!child) {
		if (!fickle_create(&dev, variant->type, "owned", NULL, 0) &&
		    !fickle_create(&dev, variant->type, "kept", NULL,
				   FICKLE_PERSIST))
			raise(SIGKILL);
		_exit(1);
	}
	ASSERT_EQ(child, waitpid(child, &status, 0));
	ASSERT_TRUE(WIFSIGNALED(status));
	EXPECT_FALSE(exists("owned"));
	ASSERT_EQ(0, fickle_attach(&dev, "kept"));
	EXPECT_EQ(0, fickle_destroy(dev));
	fickle_close(dev);
}

TEST_F(any, settings_change_together_or_not_at_all)
{
	struct fickle_settings settings = {};
	struct fickle_info info;

	fickle_settings_put(&settings, FICKLE_SET_TRACE_EVENTS, 8);
	fickle_settings_put(&settings, FICKLE_SET_SIZE, 1 << 20);
	EXPECT_EQ(-EINVAL, fickle_configure(self->dev, &settings));
	ASSERT_EQ(0, fickle_get_info(self->dev, &info));
	EXPECT_EQ(0, info.settings.value[FICKLE_SET_TRACE_EVENTS]);

	ASSERT_EQ(0, fickle_set(self->dev, FICKLE_SET_TRACE_EVENTS, 8));
	ASSERT_EQ(0, fickle_get_info(self->dev, &info));
	EXPECT_EQ(8, info.settings.value[FICKLE_SET_TRACE_EVENTS]);
}

TEST(a_bad_name_or_setting_is_refused_with_a_reason_and_makes_nothing)
{
	static const struct {
		const char *name;
		unsigned int type, key;
		uint64_t value;
		const char *reason;
	} cases[] = {
		{ "a/b", FICKLE_DISK, 0, 0, "letters" },
		{ "..", FICKLE_DISK, 0, 0, "letters" },
		{ "a!b", FICKLE_DISK, 0, 0, "letters" },
		{ "-a", FICKLE_DISK, 0, 0, "letters" },
		{ "disk@1", FICKLE_DISK, 0, 0, "letters" },
		{ "caf\xe9", FICKLE_DISK, 0, 0, "letters" },
		{ "abcdefghijklmnopqrstuvwxy", FICKLE_DISK, 0, 0, "24" },
		{ "abcdefghijklmnopqrstuvwxyzabcdefghijk", FICKLE_DISK, 0, 0,
		  "24" },
		{ "a", 0, 0, 0, "type" },
		{ "a", FICKLE_SOCKET + 1, 0, 0, "type" },
		{ "a", FICKLE_DISK, FICKLE_SET_SIZE, 0, "4 KiB" },
		{ "a", FICKLE_DISK, FICKLE_SET_SIZE, 5000, "4 KiB" },
		{ "a", FICKLE_FILE, FICKLE_SET_SIZE, FICKLE_MAX_SIZE * 2,
		  "8 TiB" },
		{ "a", FICKLE_DISK, FICKLE_SET_UNIT, 1536, "unit" },
		{ "a", FICKLE_DISK, FICKLE_SET_UNIT, 8192, "unit" },
		{ "a", FICKLE_STREAM, FICKLE_SET_SIZE, 4096,
		  "no such setting" },
		{ "a", FICKLE_DISK, 15, 0, "no such setting" },
	};
	int before = count_devices();
	struct fickle_dev *dev;

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fickle_settings settings = {};

		fickle_settings_put(&settings, cases[i].key, cases[i].value);
		EXPECT_EQ(-EINVAL, fickle_create(&dev, cases[i].type,
						 cases[i].name, &settings, 0));
		EXPECT_NE(NULL, strstr(fickle_error(), cases[i].reason))
		{
			TH_LOG("case %d: %s", i, fickle_error());
		}
	}
	EXPECT_EQ(before, count_devices());

	ASSERT_EQ(0, fickle_create(&dev, FICKLE_DISK,
				   "abcdefghijklmnopqrstuvwx", NULL, 0));
	EXPECT_EQ(0, access(fickle_path(dev), F_OK));
	EXPECT_EQ(before + 1, count_devices());
	fickle_close(dev);
}

TEST(the_owner_descriptor_takes_no_commands)
{
	struct fickle_create args = { .type = FICKLE_STREAM,
				      .flags = FICKLE_CREATE_OWNED,
				      .name = "owned" };
	int control = fickle_control_open();
	struct fickle_api api = {};

	ASSERT_LT(0, fickle_command(control, FICKLE_CMD_CREATE, &args,
				    sizeof(args)));
	EXPECT_EQ(FD_CLOEXEC, fcntl(args.owner_fd, F_GETFD));
	EXPECT_EQ(-ENOTTY, fickle_command(args.owner_fd, FICKLE_CMD_API, &api,
					  sizeof(api)));
	close(control);
	EXPECT_TRUE(exists("owned"));
	close(args.owner_fd);
	EXPECT_FALSE(exists("owned"));
}

TEST(a_device_is_not_left_behind_if_its_creator_cannot_be_told)
{
	static const struct fickle_create read_only = { .type = FICKLE_DISK,
							.name = "untold" };

	EXPECT_EQ(-EFAULT,
		  fickle_command(fickle_control_open(), FICKLE_CMD_CREATE,
				 (void *)&read_only, sizeof(read_only)));
	EXPECT_FALSE(exists("untold"));
}

TEST(a_longer_struct_works_while_its_new_fields_are_zero)
{
	int control = fickle_control_open();
	struct {
		struct fickle_find known;
		uint64_t newer;
	} args = { .known = { "disk0" } };

	EXPECT_LT(0, fickle_command(control, FICKLE_CMD_FIND, &args,
				    sizeof(args)));
	args.newer = 1;
	EXPECT_EQ(-E2BIG, fickle_command(control, FICKLE_CMD_FIND, &args,
					 sizeof(args)));
	EXPECT_EQ(-EINVAL, fickle_command(control, FICKLE_CMD_FIND, &args,
					  sizeof(args.known) - 1));
}

TEST(listed_items_are_cut_or_padded_to_the_callers_size)
{
	struct {
		struct fickle_info known;
		uint64_t newer;
	} longer = { .newer = 1 };
	uint32_t shorter[3] = { 0, 0, 99 };
	uint64_t cursor = 0;

	ASSERT_EQ(1, fickle_list(NULL, FICKLE_CMD_LIST, &cursor, &longer, 1,
				 sizeof(longer)));
	EXPECT_EQ(0, longer.newer);
	cursor = 0;
	ASSERT_EQ(1,
		  fickle_list(NULL, FICKLE_CMD_LIST, &cursor, shorter, 1, 8));
	EXPECT_EQ(longer.known.dev, shorter[0]);
	EXPECT_EQ(99, shorter[2]);
}

TEST(an_item_size_out_of_range_is_refused)
{
	static char item[4097];
	uint64_t cursor = 0;

	EXPECT_EQ(-EINVAL,
		  fickle_list(NULL, FICKLE_CMD_LIST, &cursor, item, 1, 7));
	EXPECT_EQ(-EINVAL,
		  fickle_list(NULL, FICKLE_CMD_LIST, &cursor, item, 1, 4097));
	EXPECT_EQ(1,
		  fickle_list(NULL, FICKLE_CMD_LIST, &cursor, item, 1, 4096));
}

TEST(refusals_come_in_the_documented_order)
{
	struct fickle_cut args = { .dev = INT32_MAX, .keep = 99 };
	struct fickle_cmd envelope = { (uintptr_t)&args, sizeof(args),
				       1U << 31 };
	int control = fickle_control_open();
	struct fickle_dev *stream, *disk;

	ASSERT_EQ(0, fickle_attach(&stream, "stream0"));
	ASSERT_EQ(0, fickle_attach(&disk, "disk0"));
	ASSERT_EQ(0, seteuid(65534));
	EXPECT_EQ(-ENOTTY,
		  contract_errno(ioctl(control, FICKLE_CMD_NOP, &envelope)));
	EXPECT_EQ(-EPERM,
		  contract_errno(ioctl(control, FICKLE_CMD_CUT, &envelope)));
	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(-EINVAL,
		  contract_errno(ioctl(control, FICKLE_CMD_CUT, &envelope)));
	envelope.flags = 0;
	EXPECT_EQ(-ENODEV,
		  contract_errno(ioctl(control, FICKLE_CMD_CUT, &envelope)));
	args.dev = fickle_id(stream);
	EXPECT_EQ(-EOPNOTSUPP,
		  contract_errno(ioctl(control, FICKLE_CMD_CUT, &envelope)));
	args.dev = fickle_id(disk);
	EXPECT_EQ(-EINVAL,
		  contract_errno(ioctl(control, FICKLE_CMD_CUT, &envelope)));
	fickle_close(stream);
	fickle_close(disk);
}

TEST_HARNESS_MAIN
