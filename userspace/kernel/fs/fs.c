// SPDX-License-Identifier: GPL-2.0-only
/* Runs a workload on a filesystem, and mounts and judges what each cut leaves. */
#include "kernel/fs/fs.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <xxhash.h>

#include "check/block/disks.h"
#include "check/block/filesystems.h"
#include "check/block/machine.h"
#include "kernel/fs/judge.h"
#include "util/file.h"
#include "util/prng.h"
#include "util/units.h"

#define WORK CHECK_MOUNT "/work"
#define MAX_TREE (64 * MIB)
#define REORDERINGS 6
/* To start fsck takes as long as many mounts. */
#define FSCK_SAMPLE 64
/* A missing flush shows in most workloads, so few need to try for it. */
#define REORDER_SAMPLE 4

static const struct subject *subject;
static struct disks disks;
static struct fickle_dev *live; /* on which workloads run */
static struct tree start;
static uint64_t block_size;

struct trial {
	const struct workload *workload;
	unsigned int effort;
	struct prng prng;
	struct outcome *outcome;
	struct fs_run run;
	struct fickle_log_entry *entries;
	size_t nr_entries;
	const struct fickle_log_entry *failed; /* or NULL */
	struct moment moment;
	GHashTable *trees; /* of the states so far, by the hash of their ranges */
	size_t cut; /* of the state at hand, as cut_ranges() takes them */
	uint64_t keep;
	bool is_live; /* there has been no cut yet */
};

static void unmount(struct fickle_dev *disk)
{
	if (chdir("/") || umount2(CHECK_MOUNT, MNT_DETACH))
		die(STATUS_INCONCLUSIVE, "cannot unmount " CHECK_MOUNT ": %m");
	disk_must(fickle_wait_for(disk, FICKLE_STAT_OPEN, 0, 0, -1),
		  "wait for the disk to be closed");
	if (disks.spec.fs->forget)
		disks.spec.fs->forget(fickle_path(disk));
}

static void mount_sound(struct fickle_dev *disk)
{
	errno = -filesystem_mount(&disks.spec, fickle_path(disk));
	if (errno || (mkdir(WORK, 0755) && errno != EEXIST) || chdir(WORK))
		die(STATUS_USAGE,
		    "a new %s does not mount: %m; check --mount-options and --mkfs-options",
		    subject->name);
}

static void open_fs(const struct subject *new_subject)
{
	g_autofree char *path = g_strconcat(getenv("PATH") ?: "/usr/bin",
					    ":/usr/sbin:/sbin", NULL);
	struct fs_run run = { .start = &start, .position = FS_SETUP_POSITION };
	struct workload setup;
	struct statfs found;

	if (unshare(CLONE_NEWNS) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    make_folders(CHECK_MOUNT))
		die(STATUS_INCONCLUSIVE, "cannot make " CHECK_MOUNT ": %m");
	setenv("PATH", path, 1);
	umask(022);
	subject = new_subject;
	disks.spec = (struct disk_spec){ filesystem_find(subject->filesystem),
					 subject->mkfs_options,
					 subject->mount_options,
					 .size = fs_disk_size(subject),
					 .unit = DISK_UNIT };
	disks_open(&disks);
	live = disks_make(&disks);
	tools_mkfs(&disks.spec, fickle_path(disks.base));
	mount_sound(disks.base);
	g_free(workload_parse(&setup, fs_language.types, FS_SETUP));
	fs_run(&run, &setup);
	trace_free(&run.trace);
	if (run.error || statfs(".", &found) ||
	    tree_read(&start, ".", true, MAX_TREE))
		die(STATUS_USAGE,
		    "cannot make the first files on %s; check --mount-options",
		    subject->name);
	block_size = MIN(found.f_bsize, DISK_UNIT);
	unmount(disks.base);
}

/* How many operations had ended before the cut at hand. */
static size_t ops_ended(const struct trial *trial)
{
	size_t count = 0;

	while (count < trial->run.done &&
	       trial->run.entries[count + 1] <= trial->cut)
		count++;
	return count;
}

static char *describe_cut(const struct trial *trial)
{
	size_t ended = ops_ended(trial);

	return g_strdup_printf(
		"%sThe power was cut %s operation %zu, and the disk kept %s writes that were not flushed.",
		trial->failed ? "A write to the disk failed. " : "",
		ended < trial->run.begun ? "in" : "after",
		MIN(ended + 1, trial->run.begun),
		trial->keep == KEEP_ALL	 ? "all" :
		trial->keep == KEEP_NONE ? "none of the" :
					   "some of the");
}

/* Takes over @key and @title. @command shows the fault in a shell. */
static void reject(struct trial *trial, const char *class, char *key,
		   char *title, const char *command)
{
	struct outcome *outcome = trial->outcome;
	g_autofree char *ending = NULL;

	outcome->class = class;
	outcome->key = key;
	outcome->title = title;
	outcome->fault = trial->is_live ? NULL : describe_cut(trial);
	outcome->approximate = trial->keep > KEEP_ALL ||
			       trial->cut < trial->nr_entries;
	if (trial->cut == trial->nr_entries)
		outcome->effort |= EFFORT_LAST_CUT;
	if (trial->keep > KEEP_ALL)
		outcome->effort |= EFFORT_REORDER;
	ending = g_strdup_printf(
		"%s # wrong: %s%s%s", command, title,
		outcome->approximate ?
			"\n# This script cannot make that very cut, so it may not show here:\n# " :
			"",
		outcome->approximate ? outcome->fault : "");
	outcome->reproducer = fs_script(subject, trial->workload, trial->failed,
					trial->is_live		? NO_CUT :
					trial->keep == KEEP_ALL ? CUT_KEEPING :
								  CUT_LOSING,
					ending);
}

/* The last operation that the state cannot be explained without losing, from 1; or 0. */
static size_t find_undone(const struct trial *trial, const struct tree *tree)
{
	struct moment moment = trial->moment;
	struct difference unused;

	for (size_t i = ops_ended(trial); moment.saved && i--;) {
		moment.excused = trial->run.calls[i];
		if (state_is_allowed(&moment, tree, &unused))
			return i + 1;
	}
	return 0;
}

/* The index of the operation that promised to save the one at @victim; or the last. */
static size_t find_promise(const struct trial *trial, size_t victim)
{
	const GArray *saved = trial->moment.saved;
	size_t by = NO_CALL, op = 0;

	for (size_t i = 0; i < saved->len; i++) {
		const struct saved_steps *steps =
			(struct saved_steps *)saved->data + i;

		if (steps->call >= trial->run.calls[victim - 1] &&
		    steps->call < trial->run.calls[victim])
			by = MIN(by, steps->saving.by);
	}
	while (op + 1 < trial->run.begun && by >= trial->run.calls[op + 1])
		op++;
	return op;
}

static char *list_files(const struct tree *tree)
{
	g_autoptr(GHashTable) paths = tree_paths(tree);
	GString *text = g_string_new(NULL);

	for_each_sorted(path, paths) {
		const struct node *node = tree_find(tree, paths, path);

		g_string_append_printf(text,
				       "%-6s inode %" PRIu64
				       ", mode %o, %" PRIu64 " bytes\n",
				       path, node->ino, node->mode, node->size);
	}
	return g_string_free(text, false);
}

static void reject_loss(struct trial *trial,
			const struct difference *difference)
{
	struct outcome *outcome = trial->outcome;
	size_t promise = find_promise(trial, outcome->victim);
	const struct op_type *sync = trial->workload->ops[promise].type;
	bool after_error = trial->failed &&
			   (size_t)(trial->failed - trial->entries) <
				   trial->run.entries[promise + 1];
	g_autofree char *op =
		op_text(&trial->workload->ops[outcome->victim - 1]);

	/*
	 * Whether an error is noticed may be a race, which shrinks badly. And if a plain
	 * sync cannot take this one's place, what else is left only sets the timing.
	 */
	if (after_error || (sync->observes && !sync->plain))
		outcome->cause = sync->name;
	reject(trial, "data-loss",
	       g_strdup(after_error ? "lost-after-error" : "lost"),
	       g_strdup_printf("a power cut undoes \"%s\", which was synced: %s",
			       op, difference->text),
	       difference->command);
}

static void judge(struct trial *trial, const struct tree *tree)
{
	size_t ended = ops_ended(trial);
	struct difference difference;

	trial->moment.ended = trial->run.calls[ended];
	trial->moment.begun =
		trial->run.calls[MIN(ended + 1, trial->run.begun)];
	if (state_is_allowed(&trial->moment, tree, &difference))
		return;
	trial->outcome->said = list_files(tree);
	trial->outcome->speaker = "stat";
	trial->outcome->victim = find_undone(trial, tree);
	if (trial->outcome->victim)
		reject_loss(trial, &difference);
	else
		reject(trial, "corruption",
		       g_strconcat(trial->is_live ? "read-" : "wrong-",
				   difference.what, NULL),
		       g_strdup_printf("%s, %s",
				       trial->is_live ? "with no fault" :
							"after a power cut",
				       difference.text),
		       difference.command);
}

static void read_tree(struct trial *trial, struct tree *tree)
{
	g_autofree char *failure = tree_read(tree, WORK, true, MAX_TREE);

	if (failure)
		reject(trial, "corruption", g_strdup("unreadable"),
		       g_strconcat("cannot read ",
				   failure + strlen(CHECK_MOUNT "/"), NULL),
		       "tar c . | wc -c");
}

static void run_fsck(struct trial *trial)
{
	g_autofree char *command = g_strdup_printf("%s %s", subject->fsck,
						   fickle_path(disks.scratch));
	g_autofree char *out = NULL, *err = NULL, *shown = NULL;
	int status;

	if (!g_spawn_command_line_sync(command, &out, &err, &status, NULL))
		die(STATUS_USAGE, "%s: cannot start it; install %s",
		    subject->fsck, disks.spec.fs->package);
	trial->outcome->fscks++;
	if (!status)
		return;
	shown = g_strdup_printf("cd ../.. && umount m && %s cut",
				subject->fsck);
	reject(trial, "needs-repair", g_strdup("fsck"),
	       g_strdup("after a power cut and a mount, fsck finds damage"),
	       shown);
	trial->outcome->said = g_strconcat(out, err, NULL);
	trial->outcome->speaker = "fsck";
	trial->outcome->effort |= EFFORT_FSCK;
}

static void mount_state(struct trial *trial, const GArray *ranges,
			struct tree *tree)
{
	struct outcome *outcome = trial->outcome;
	int messages = machine_watch_messages(), error;

	disk_copy(disks.scratch, disks.base, FICKLE_VIEW_CURRENT);
	if (ranges->len)
		disk_must(fickle_apply_log(disks.scratch, live,
					   (void *)ranges->data, ranges->len),
			  "build a crash state");
	outcome->states++;
	error = -filesystem_mount(&disks.spec, fickle_path(disks.scratch));
	if (error) {
		reject(trial, "unmountable", g_strdup("unmountable"),
		       g_strdup_printf("after a power cut, mount fails with %s",
				       format_errno(error).text),
		       "echo it mounts");
		if (disks.spec.fs->forget)
			disks.spec.fs->forget(fickle_path(disks.scratch));
	} else {
		read_tree(trial, tree);
		unmount(disks.scratch);
	}
	if (!outcome->key) {
		close(messages);
		return;
	}
	outcome->said = machine_messages(messages);
	outcome->speaker = "kernel";
}

static void free_tree(void *tree)
{
	tree_free(tree);
	g_free(tree);
}

/* A state that an earlier cut has left too is judged again, but not mounted. */
static void try_state(struct trial *trial, size_t cut, uint64_t keep)
{
	g_autoptr(GArray) ranges =
		cut_ranges(trial->entries, trial->nr_entries, cut, keep);
	void *hash = GSIZE_TO_POINTER(XXH3_64bits(
		ranges->data, ranges->len * sizeof(struct fickle_log_range)));
	struct tree *tree =
		ranges->len ? g_hash_table_lookup(trial->trees, hash) : &start;
	bool is_new = !tree;

	if (trial->outcome->key)
		return;
	trial->cut = cut;
	trial->keep = keep;
	if (is_new) {
		tree = g_new0(struct tree, 1);
		g_hash_table_insert(trial->trees, hash, tree);
		mount_state(trial, ranges, tree);
	}
	if (!trial->outcome->key)
		judge(trial, tree);
	if (!trial->outcome->key && is_new &&
	    !(trial->failed && subject->errors_need_fsck) &&
	    (trial->effort & EFFORT_FSCK ||
	     (trial->effort & EFFORT_SAMPLE &&
	      !prng_below(&trial->prng, FSCK_SAMPLE))))
		run_fsck(trial);
}

/* The first two states are those that a reproducer can make. */
static void try_cuts(struct trial *trial)
{
	g_autoptr(GArray) cuts = g_array_new(false, false, sizeof(size_t));
	size_t sampled;

	for (size_t i = trial->run.entries[0]; i <= trial->nr_entries; i++)
		if (i == trial->nr_entries ||
		    (trial->entries[i].op == FICKLE_OP_FLUSH &&
		     !(trial->effort & EFFORT_LAST_CUT)))
			g_array_append_val(cuts, i);
	try_state(trial, trial->nr_entries, KEEP_ALL);
	try_state(trial, trial->nr_entries, KEEP_NONE);
	for (size_t i = 0; i + 1 < cuts->len; i++)
		try_state(trial, g_array_index(cuts, size_t, i), KEEP_NONE);
	sampled = prng_below(&trial->prng, REORDER_SAMPLE * cuts->len);
	for (size_t i = 0; i < cuts->len; i++) {
		int count = trial->effort & EFFORT_SAMPLE && i == sampled;

		if (trial->effort & EFFORT_REORDER)
			count = REORDERINGS;
		while (count--)
			try_state(trial, g_array_index(cuts, size_t, i),
				  prng_next(&trial->prng) | 2);
	}
}

static void read_log(struct trial *trial)
{
	size_t count;
	uint64_t cursor = 0;

	disk_must(fickle_stop_log(live), "log the workload");
	fickle_remove(live, 0);
	count = fickle_stat(live, FICKLE_STAT_LOG_ENTRIES);
	trial->entries = g_new0(struct fickle_log_entry, count + 1);
	while (trial->nr_entries < count)
		trial->nr_entries += disk_must(
			fickle_log_entries(live, &cursor,
					   trial->entries + trial->nr_entries,
					   count - trial->nr_entries),
			"read the log");
	trial->cut = count;
	while (count--)
		if (trial->entries[count].error)
			trial->failed = &trial->entries[count];
}

/* With a sound disk, nothing may fail, and the files must read as the model has them. */
static void judge_live(struct trial *trial)
{
	const struct fs_run *run = &trial->run;
	g_autofree char *op = NULL;
	struct tree tree = {};

	if (run->error) {
		op = op_text(&trial->workload->ops[run->done]);
		reject(trial, "error", g_strdup("error"),
		       g_strdup_printf("with no fault, \"%s\" fails with %s",
				       op, format_errno(run->error).text),
		       ":");
		return;
	}
	read_tree(trial, &tree);
	if (!trial->outcome->key)
		judge(trial, &tree);
	tree_free(&tree);
}

static void try_fs(const struct workload *workload, unsigned int effort,
		   uint64_t seed, struct outcome *outcome)
{
	struct trial trial = { workload,
			       effort,
			       { seed },
			       outcome,
			       { .start = &start, .disk = live },
			       .is_live = true };
	const struct trace *trace = &trial.run.trace;
	g_autoptr(GArray) saved = NULL;
	struct model *model;

	disk_copy(live, disks.base, FICKLE_VIEW_CURRENT);
	disk_must(fickle_start_log(live, 0, 0), "log the workload");
	mount_sound(live);
	fs_run(&trial.run, workload);
	read_log(&trial);
	model = model_new(&start, trace, block_size, 0);
	trial.moment = (struct moment){ model, trace, .excused = NO_CALL };
	outcome->failed_writes = !!trial.failed;
	if (!trial.failed)
		judge_live(&trial);
	fs_run_end();
	unmount(live);

	saved = find_saved_steps(model, trace);
	trial.moment.saved = saved;
	trial.is_live = false;
	trial.trees = g_hash_table_new_full(NULL, NULL, NULL, free_tree);
	try_cuts(&trial);

	g_hash_table_unref(trial.trees);
	g_free(trial.entries);
	model_free(model);
	trace_free(&trial.run.trace);
	fickle_clear_log(live);
}

static char *source(const struct subject *of, const struct workload *workload)
{
	return fs_script(of, workload, NULL, CUT_KEEPING, "ls -lR");
}

const struct interpreter fs_interpreter = { &fs_language, ".sh", open_fs,
					    try_fs, source };
