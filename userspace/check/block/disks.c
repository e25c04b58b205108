// SPDX-License-Identifier: GPL-2.0-only
/* Mounts and unmounts, with nothing left over from the last state. */
#include "check/block/disks.h"

#include <sys/mount.h>
#include <sys/stat.h>

#include "check/block/machine.h"

#define CLOSE_TIMEOUT_MS 120000
#define BUSY_RETRIES 100

int64_t disk_must(int64_t result, const char *what)
{
	if (result < 0)
		die(STATUS_INCONCLUSIVE, "cannot %s: %s", what, fickle_error());
	return result;
}

struct fickle_dev *disks_make(const struct disks *disks)
{
	struct fickle_settings settings = {};
	struct fickle_dev *disk;

	fickle_settings_put(&settings, FICKLE_SET_SIZE, disks->spec.size);
	fickle_settings_put(&settings, FICKLE_SET_UNIT, disks->spec.unit);
	disk_must(fickle_create(&disk, FICKLE_DISK, NULL, &settings, 0),
		  "make a disk");
	return disk;
}

struct fickle_dev *disks_take(struct disks *disks)
{
	struct fickle_dev *disk;

	if (!disks->spare)
		return disks_make(disks);
	disk = disks->spare->data;
	disks->spare = g_slist_delete_link(disks->spare, disks->spare);
	return disk;
}

void disks_give_back(struct disks *disks, struct fickle_dev *disk)
{
	if (!disk)
		return;
	if (disk == disks->mounted)
		disks_unmount(disks);
	fickle_stop_log(disk);
	fickle_clear_log(disk);
	disk_copy(disk, disks->base, FICKLE_VIEW_CURRENT);
	disks->spare = g_slist_prepend(disks->spare, disk);
}

void disks_open(struct disks *disks)
{
	filesystem_prepare(disks->spec.fs);
	disks->base = disks_make(disks);
	disks->scratch = disks_make(disks);
}

void disks_close(struct disks *disks)
{
	disks_unmount(disks);
	while (disks->spare)
		fickle_close(disks_take(disks));
	fickle_close(disks->scratch);
	fickle_close(disks->base);
	g_free(disks->damage);
}

/* A ring lets go of its files after its process, and udev may look too. */
static void await_last_close(struct fickle_dev *disk)
{
	disk_must(fickle_wait_for(disk, FICKLE_STAT_OPEN, 0, 0,
				  CLOSE_TIMEOUT_MS),
		  "wait for the disk to be closed");
}

void disk_copy(struct fickle_dev *to, struct fickle_dev *from,
	       enum fickle_view view)
{
	int result = fickle_copy_from(to, from, view);

	for (int i = 0; result == -EBUSY && i < BUSY_RETRIES; i++) {
		await_last_close(to);
		result = fickle_copy_from(to, from, view);
	}
	disk_must(result, "clone a disk");
}

static int mount_disk(struct disks *disks, struct fickle_dev *disk)
{
	int error;

	disks->starved = fickle_stat(disk, FICKLE_STAT_STARVED);
	if (disk != disks->base &&
	    !tools_fsck(disks->spec.fs, fickle_path(disk), &disks->damage))
		error = EUCLEAN;
	else
		error = -filesystem_mount(&disks->spec, fickle_path(disk));
	if (!error) {
		disks->mounted = disk;
		return 0;
	}
	if (disks->spec.fs->forget)
		disks->spec.fs->forget(fickle_path(disk));
	return fickle_stat(disk, FICKLE_STAT_STARVED) == disks->starved ?
		       error :
		       ENOMEM;
}

int disks_mount(struct disks *disks, struct fickle_dev *disk)
{
	int error = mount_disk(disks, disk);

	if (!error && access(CHECK_WORK "/.", X_OK)) {
		error = errno;
		disks_unmount(disks);
	}
	/* The power may have been cut while it was full. */
	if (!error)
		fill_undo();
	return error;
}

int disks_unmount(struct disks *disks)
{
	struct fickle_dev *disk = disks->mounted;
	bool starved;

	if (!disk)
		return 0;
	starved = fickle_stat(disk, FICKLE_STAT_STARVED) != disks->starved;
	workdir_uncover();
	await_last_close(disk);
	if (disks->spec.fs->forget)
		disks->spec.fs->forget(fickle_path(disk));
	disks->mounted = NULL;
	return starved ? ENOMEM : 0;
}

/* ext4 no longer shows in its mount flags that it has given up. */
bool disks_gave_up(void)
{
	return mknod(CHECK_MOUNT "/probe", S_IFREG | 0600, 0) ||
	       unlink(CHECK_MOUNT "/probe");
}

void disks_sync(void)
{
	int fd = open(CHECK_MOUNT, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || syncfs(fd))
		die(STATUS_INCONCLUSIVE,
		    "cannot sync the starting state: %m; try more --memory");
	close(fd);
}

void disks_format(struct disks *disks)
{
	g_autofree char *said = NULL;
	int messages, error;

	tools_mkfs(&disks->spec, fickle_path(disks->base));
	messages = machine_watch_messages();
	error = mount_disk(disks, disks->base);
	said = machine_messages(messages);
	said[strcspn(said, "\n")] = '\0';
	if (error)
		die(STATUS_USAGE,
		    "a new %s does not mount: %s; check --mount-options and --mkfs-options",
		    disks->spec.fs->name, *said ? said : strerror(error));
	if (mknod(CHECK_PRIVATE, S_IFREG | 0600, 0) || mkdir(CHECK_WORK, 0755))
		die(STATUS_USAGE,
		    "cannot make the work folder: %m; check --mount-options");
}

uint64_t disks_room(void)
{
	int fd = (int)disk_must(fickle_control_open(), "open the control node");
	struct fickle_api api = {};

	disk_must(fickle_command(fd, FICKLE_CMD_API, &api, sizeof(api)),
		  "ask for the memory limit");
	close(fd);
	/* The disks need some too, to index the log's blocks. */
	return (api.memory_limit - MIN(api.memory_used, api.memory_limit)) / 8 *
	       7;
}
