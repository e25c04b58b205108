// SPDX-License-Identifier: GPL-2.0-only
/* Mounts, records and unmounts, with nothing left over from the last state. */
#include "check/guest/rig.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/guest/machine.h"
#include "sandbox/isolate.h"
#include "check/guest/tree.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"

#define CLOSE_TIMEOUT_MS 120000
#define BUSY_RETRIES 100
#define ENTRY_BATCH 512

int64_t rig_must(int64_t result, const char *what)
{
	if (result < 0)
		die(STATUS_INCONCLUSIVE, "cannot %s: %s", what, fickle_error());
	return result;
}

struct fickle_dev *rig_new_disk(const struct rig *rig)
{
	struct fickle_settings settings = {};
	struct fickle_dev *disk;

	fickle_settings_put(&settings, FICKLE_SET_SIZE, rig->spec.size);
	fickle_settings_put(&settings, FICKLE_SET_UNIT, rig->spec.unit);
	rig_must(fickle_create(&disk, FICKLE_DISK, NULL, &settings, 0),
		 "make a disk");
	return disk;
}

void rig_open(struct rig *rig)
{
	static bool mended;

	machine_enter();
	if (!mended)
		scenario_mend(rig->scenario);
	mended = true;
	isolate_prepare(CHECK_ROOT);
	filesystem_prepare(rig->spec.fs);
	rig_set_acks("", 0);
	rig->base = rig_new_disk(rig);
	rig->scratch = rig_new_disk(rig);
}

void rig_close(struct rig *rig)
{
	rig_unmount(rig);
	fickle_close(rig->scratch);
	fickle_close(rig->base);
}

/* A ring lets go of its files after its process, and udev may look too. */
static void await_last_close(struct fickle_dev *disk)
{
	rig_must(fickle_wait_for(disk, FICKLE_STAT_OPEN, 0, 0,
				 CLOSE_TIMEOUT_MS),
		 "wait for the disk to be closed");
}

void rig_copy(struct fickle_dev *to, struct fickle_dev *from,
	      enum fickle_view view)
{
	int result = fickle_copy_from(to, from, view);

	for (int i = 0; result == -EBUSY && i < BUSY_RETRIES; i++) {
		await_last_close(to);
		result = fickle_copy_from(to, from, view);
	}
	rig_must(result, "clone a disk");
}

static int mount_disk(struct rig *rig, struct fickle_dev *disk)
{
	int result = filesystem_mount(&rig->spec, fickle_path(disk));

	if (!result)
		rig->mounted = disk;
	else if (rig->spec.fs->forget)
		rig->spec.fs->forget(fickle_path(disk));
	return result;
}

int rig_mount(struct rig *rig, struct fickle_dev *disk)
{
	int result = mount_disk(rig, disk);

	if (!result && access(CHECK_WORK "/.", X_OK)) {
		result = -errno;
		rig_unmount(rig);
	}
	return result;
}

void rig_unmount(struct rig *rig)
{
	if (!rig->mounted)
		return;
	if (umount2(CHECK_MOUNT, MNT_DETACH))
		die(STATUS_INCONCLUSIVE, "cannot unmount " CHECK_MOUNT ": %m");
	await_last_close(rig->mounted);
	if (rig->spec.fs->forget)
		rig->spec.fs->forget(fickle_path(rig->mounted));
	rig->mounted = NULL;
}

/* ext4 no longer shows in its mount flags that it has given up. */
bool rig_is_writable(void)
{
	return !symlink("probe", CHECK_MOUNT "/probe") &&
	       !unlink(CHECK_MOUNT "/probe");
}

static void sync_mounted(void)
{
	int fd = open(CHECK_MOUNT, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || syncfs(fd))
		die(STATUS_INCONCLUSIVE,
		    "cannot sync the starting state: %m; try more --memory");
	close(fd);
}

static void mount_new(struct rig *rig)
{
	int messages = machine_watch_messages();
	int result = mount_disk(rig, rig->base);
	char *said = machine_messages(messages);

	said[strcspn(said, "\n")] = '\0';
	if (result)
		die(STATUS_USAGE,
		    "a new %s does not mount: %s; check --mount-options and --mkfs-options",
		    rig->spec.fs->name, *said ? said : strerror(-result));
	free(said);
	if (mknod(CHECK_PRIVATE, S_IFREG | 0600, 0) ||
	    mkdir(CHECK_WORK, 0755) ||
	    chown(CHECK_WORK, rig->scenario->uid, rig->scenario->gid))
		die(STATUS_USAGE,
		    "cannot make the work folder: %m; check --mount-options");
}

void rig_set_up(struct rig *rig)
{
	struct phase_result result;

	filesystem_make(&rig->spec, fickle_path(rig->base));
	mount_new(rig);
	if (scenario_has(rig->scenario, PHASE_SETUP)) {
		rig_phase(rig, PHASE_SETUP, &result);
		if (!phase_succeeded(&result))
			rig_broken(PHASE_SETUP, "", &result);
	}
	sync_mounted();
	rig_unmount(rig);
}

void rig_start_log(struct rig *rig, struct fickle_dev *disk, unsigned int flags)
{
	int result = fickle_start_log(disk, flags, rig->log_limit);

	/* A read-ahead may be in flight, and no event tells of its end. */
	for (int i = 0; result == -EBUSY && i < BUSY_RETRIES; i++) {
		usleep(10000);
		result = fickle_start_log(disk, flags, rig->log_limit);
	}
	rig_must(result, "start the disk's log");
}

void rig_begin_run(struct rig *rig, struct fickle_dev *disk, unsigned int flags)
{
	rig_copy(disk, rig->base, FICKLE_VIEW_CURRENT);
	errno = -rig_mount(rig, disk);
	if (errno)
		die(STATUS_INCONCLUSIVE,
		    "the starting state does not mount: %m");
	sync_mounted();
	rig_set_acks("", 0);
	rig_start_log(rig, disk, flags);
}

static bool log_overflowed(void *disk)
{
	struct fickle_info info;

	return !fickle_get_info(disk, &info) &&
	       (info.state & FICKLE_STATE_LOG_OVERFLOW);
}

void rig_run(struct rig *rig, struct phase *phase, struct phase_result *result)
{
	char *backing_device = rig->spec.fs->backing_device();

	machine_reserve_dirty_share(backing_device);
	free(backing_device);
	phase->scenario = rig->scenario;
	phase->must_stop = log_overflowed;
	phase->context = rig->mounted;
	if (phase->kind == PHASE_RUN) {
		phase->stdout_fd = (int)rig_must(
			fickle_open_marks(rig->mounted, O_WRONLY | O_CLOEXEC),
			"open the disk's marks");
		/* So that the workload can open /dev/stdout. */
		if (fchown(phase->stdout_fd, rig->scenario->uid, -1))
			die(STATUS_INCONCLUSIVE,
			    "cannot hand over the disk's marks: %m");
	}
	phase_run(phase, result);
	if (phase->stdout_fd)
		close(phase->stdout_fd);
}

static void read_log(struct fickle_dev *disk, struct history *history)
{
	size_t count = rig_must(fickle_stat(disk, FICKLE_STAT_LOG_ENTRIES),
				"read the log");
	static char text[FICKLE_MAX_MARK];
	uint64_t cursor = 0;
	int64_t got;

	history->entries =
		xcalloc(count + ENTRY_BATCH, sizeof(*history->entries));
	do {
		got = rig_must(fickle_log_entries(disk, &cursor,
						  history->entries +
							  history->nr_entries,
						  ENTRY_BATCH),
			       "read the log");
		history->nr_entries += got;
	} while (got && history->nr_entries < count);
	for (size_t i = 0; i < history->nr_entries; i++) {
		struct fickle_log_range range = { i, 0,
						  history->entries[i].length };

		if (history->entries[i].op != FICKLE_OP_MARK || !range.length)
			continue;
		rig_must(fickle_read_log(disk, &range, text), "read the log");
		history_add_mark(history, i, text, range.length);
	}
}

bool rig_end_run(struct rig *rig, struct history *history)
{
	int result = fickle_stop_log(rig->mounted);

	if (result == -ENOSPC)
		return false;
	rig_must(result, "seal the log");
	read_log(rig->mounted, history);
	tree_name_files(history, rig->spec.fs->maps_to_disk);
	history_index(history);
	return true;
}

void rig_set_acks(const char *text, size_t size)
{
	int fd;

	unlink(CHECK_ACKS);
	fd = open(CHECK_ACKS, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0 || (size && write_all(fd, text, size)) || close(fd))
		die(STATUS_INCONCLUSIVE, CHECK_ACKS ": %m");
}

void rig_phase(struct rig *rig, enum phase_kind kind,
	       struct phase_result *result)
{
	struct phase phase = { .scenario = rig->scenario,
			       .kind = kind,
			       .limit = rig->limits[kind] };

	phase_run(&phase, result);
}

static char *advice(enum phase_kind kind, const struct phase_result *result)
{
	if (result->end == PHASE_TIMED_OUT)
		return xasprintf("make it end, or raise --%s-timeout",
				 phase_names[kind]);
	if (result->end == PHASE_EXITED && result->status == 127)
		return xstrdup(
			"it starts in an empty folder, so name your programs by their whole path, or from $FICKLE_SCENARIO");
	return xstrdup("the scenario is broken");
}

void rig_broken(enum phase_kind kind, const char *when,
		const struct phase_result *result)
{
	char *said = text_block(result->output, result->output_size);
	char *ending = phase_ending(result), *remedy = advice(kind, result);

	message("%s %s%s; %s", phase_names[kind], ending, when, remedy);
	for (char *line = strtok(said, "\n"); line; line = strtok(NULL, "\n"))
		fprintf(stderr, "  | %s\n", line);
	free(remedy);
	free(ending);
	free(said);
	exit(STATUS_USAGE);
}

uint64_t rig_free_memory(void)
{
	int fd = (int)rig_must(fickle_control_open(), "open the control node");
	struct fickle_api api = {};

	rig_must(fickle_command(fd, FICKLE_CMD_API, &api, sizeof(api)),
		 "ask for the memory limit");
	close(fd);
	return api.memory_used < api.memory_limit ?
		       api.memory_limit - api.memory_used :
		       0;
}
