// SPDX-License-Identifier: GPL-2.0-only
/* States of a real filesystem, on a disk of the module's that logs every request. */
#include <sys/statvfs.h>

#include "check/block/filesystems.h"
#include "check/block/internal.h"
#include "check/block/log.h"
#include "check/block/machine.h"
#include "check/block/timing.h"

const char *block_filesystem(size_t index, uint64_t *min_size)
{
	*min_size = filesystems[index].min_size;
	return filesystems[index].name;
}

static void prepare(const struct source_spec *spec)
{
	machine_enter();
	if (spec->size)
		tools_require_mkfs(filesystem_find(spec->name));
}

static struct disks *open_disks(struct source *source)
{
	const struct source_spec *spec = &source->spec;
	struct disks *disks = g_new0(struct disks, 1);

	source->own = disks;
	disks->spec = (struct disk_spec){ filesystem_find(spec->name),
					  spec->mkfs_options,
					  spec->mount_options,
					  spec->size,
					  spec->unit,
					  source->scenario->uid,
					  source->scenario->gid };
	source->renumbers = disks->spec.fs->is_fat;
	disks_open(disks);
	return disks;
}

static void open_empty(struct source *source)
{
	disks_format(open_disks(source));
}

static void limit_log(struct source *source)
{
	source->spec.log_limit = MIN(source->spec.log_limit, disks_room());
}

static void keep_start(struct source *source)
{
	disks_sync();
	disks_unmount(source->own);
	limit_log(source);
}

static void close_disks(struct source *source)
{
	disks_close(source->own);
	g_free(source->own);
}

/* Returns the disk that holds it, which must not be changed. */
static struct fickle_dev *disk_of(struct source *source,
				  const struct state *state)
{
	struct disks *disks = source->own;

	disks_unmount(disks);
	if (!state)
		return disks->base;
	if (!state->cut)
		return log_of(state->recording)->after;
	states_build(state, disks->scratch);
	return disks->scratch;
}

static void record(struct recording *recording)
{
	struct source *source = recording->source;

	record_on_disk(recording, source->own,
		       disk_of(source, recording->origin));
}

static int mount_state(struct source *source, const struct state *state)
{
	struct fickle_dev *disk = disk_of(source, state);
	struct disks *disks = source->own;

	if (disk != disks->scratch)
		disk_copy(disks->scratch, disk, FICKLE_VIEW_CURRENT);
	unread_watch(source, state);
	return disks_mount(disks, disks->scratch);
}

static int build(struct source *source, const struct state *state)
{
	const struct disks *disks = source->own;
	g_autofree char *said = NULL;
	int error, watch;

	/* A page cache cannot be copied, so it serves once. */
	if (state && !state->cut && state->recording->in_memory) {
		error = log_of(state->recording)->fresh ? 0 : EAGAIN;
		log_of(state->recording)->fresh = false;
		return error;
	}
	error = mount_state(source, state);
	if (!error)
		return 0;
	watch = machine_watch_messages();
	mount_state(source, state);
	said = machine_messages(watch);
	snprintf(source->trouble, sizeof(source->trouble), "%s%smount: %s\n",
		 disks->damage ?: "", said, strerror(error));
	return error;
}

static const char *damage(const struct source *source)
{
	const struct disks *disks = source->own;
	struct statvfs mounted;

	if (!disks->damage && disks->spec.fs->is_fat &&
	    !statvfs(CHECK_MOUNT, &mounted) && (mounted.f_flag & ST_RDONLY))
		return "The kernel found damage that fsck had not, and made the filesystem read-only.\n";
	return disks->damage;
}

static int leave(struct source *source)
{
	return disks_unmount(source->own);
}

static void put_state(struct source *source, const struct state *state,
		      struct archive_writer *writer)
{
	image_put(writer, disk_of(source, state), FICKLE_VIEW_CURRENT);
}

static void get_start(struct source *source, const struct archive *archive)
{
	image_get(archive, open_disks(source)->base);
	limit_log(source);
}

static bool is_sound(const struct source_spec *spec,
		     const struct archive *archive)
{
	return spec->size && spec->size <= FICKLE_MAX_SIZE &&
	       !(spec->size % FICKLE_BLOCK_SIZE) &&
	       image_fits(archive, spec->size);
}

/* fsync faults know the starting state's files by their inodes. */
static void adopt_start(struct recording *recording)
{
	struct source *source = recording->source;
	struct disks *disks = source->own;

	disks_unmount(disks);
	disk_copy(disks->base, log_of(recording)->base, FICKLE_VIEW_CURRENT);
	tree_free(&source->start);
	if (!mount_state(source, NULL))
		free(tree_read(&source->start, CHECK_WORK,
			       source_needs_model(source), UINT64_MAX));
	disks_unmount(disks);
}

const struct source_ops block_ops = {
	.actions = ((1U << NR_FAULT_ACTIONS) - 1) & ~(1U << FAULT_CLOSE),
	.unit = FICKLE_BLOCK_SIZE,
	.caches = (1U << NR_CACHES) - 1,
	.needs_module = true,
	.prepare = prepare,
	.open = open_empty,
	.keep_start = keep_start,
	.close = close_disks,
	.has_timing = timing_applies,
	.record = record,
	.release = record_drop,
	.room = disks_room,
	.doubt = targets_doubt,
	.list_targets = targets_list,
	.plan = states_plan,
	.build = build,
	.foresee = unread_foresee,
	.learn = unread_learn,
	.leave = leave,
	.gave_up = disks_gave_up,
	.damage = damage,
	.list_losses = explain_losses,
	.describe_fault = explain_fault,
	.describe_cut = explain_cut,
	.add_events = explain_requests,
	.put_state = put_state,
	.get_start = get_start,
	.is_sound = is_sound,
	.put_recording = stored_put,
	.get_recording = stored_get,
	.adopt_start = adopt_start,
};
