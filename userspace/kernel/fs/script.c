// SPDX-License-Identifier: GPL-2.0-only
/* The disk is a file on a loop device, and a copy of it is what a cut leaves. */
#include "check/block/filesystems.h"
#include "kernel/fs/fs.h"
#include "util/text.h"

#define SECTOR 512

uint64_t fs_disk_size(const struct subject *subject)
{
	return MAX(filesystem_find(subject->filesystem)->min_size, 64 * MIB);
}

static void put_words(GString *script, const char *text)
{
	g_auto(GStrv) words = g_strsplit_set(text ?: "", " \t\n", 0);

	for (char **word = words; *word; word++) {
		g_autofree char *safe = text_shell_word(*word);

		if (**word)
			g_string_append_printf(script, " %s", safe);
	}
}

static void put_bad_sectors(GString *script,
			    const struct fickle_log_entry *failed,
			    uint64_t sectors)
{
	uint64_t first = failed->offset / SECTOR,
		 end = first + failed->length / SECTOR;

	g_string_append(
		script,
		"dmsetup load t$$ <<END && dmsetup resume --nolockfs t$$\n");
	if (first)
		g_string_append_printf(script, "0 %" PRIu64 " linear $dev 0\n",
				       first);
	g_string_append_printf(script, "%" PRIu64 " %" PRIu64 " error\n", first,
			       end - first);
	if (end < sectors)
		g_string_append_printf(script,
				       "%" PRIu64 " %" PRIu64
				       " linear $dev %" PRIu64 "\n",
				       end, sectors - end, end);
	g_string_append(script, "END\n");
}

/* The log has a write once it is flushed. Each has a sector of header; 8 is a mark, and 4 a discard. */
static const char cut_by_log[] =
	"dmsetup message log$$ 0 mark cut # the power goes, and what was not flushed is lost\n"
	"exec 9>&-; cd ../.. && umount m; dmsetup remove t$$ log$$ && python3 <<END\n"
	"import struct\n"
	"log, cut = open('log', 'rb'), open('cut', 'r+b'); log.seek(512)\n"
	"while (head := struct.unpack_from('<3Q', log.read(512)))[2] != 8:\n"
	"\tif not head[2] & 4: cut.seek(head[0] * 512); cut.write(log.read(head[1] * 512))\n"
	"cut.close()\nEND\n";

static void put_mapping(GString *script, const char *name, uint64_t sectors,
			const char *target)
{
	g_string_append_printf(script,
			       "\tdmsetup create %s$$ --table \"0 %" PRIu64
			       " %s\" && dmsetup mknodes &&\n",
			       name, sectors, target);
}

#define MOUNT(disk) "mount -o \"$options\" " disk " m && cd m/work || exit\n"

char *fs_script(const struct subject *subject, const struct workload *workload,
		const struct fickle_log_entry *failed, enum script_cut cut,
		const char *command)
{
	const struct filesystem *fs = filesystem_find(subject->filesystem);
	/* Its own options keep a timer from saving what the workload does not. */
	g_autofree char *options = g_strjoin(",", "noatime", fs->mount_options,
					     subject->mount_options, NULL);
	g_autofree char *safe = text_shell_word(options);
	uint64_t sectors = fs_disk_size(subject) / SECTOR;
	GString *script = g_string_new(NULL);
	struct workload setup;

	g_string_printf(script,
			"#!/bin/bash\nmodprobe -q loop; options=%s\n"
			"cd \"$(mktemp -d)\" && mkdir m && truncate -s %" PRIu64
			"M disk && mkfs.%s",
			safe, (uint64_t)(sectors * SECTOR / MIB), fs->name);
	put_words(script, fs->mkfs_options);
	put_words(script, subject->mkfs_options);
	g_string_append(
		script,
		" disk &&\n\tmount -o \"$options\" disk m && mkdir m/work && cd m/work || exit\n");
	g_free(workload_parse(&setup, fs_language.types, FS_SETUP));
	for (size_t i = 0; i < setup.count; i++)
		op_put_source(&setup.ops[i], FS_SETUP_POSITION + i, script);
	g_string_append(script, "cd ../.. && umount m && ");
	if (failed || cut == CUT_LOSING) {
		g_string_append(
			script,
			"modprobe dm-mod && dev=$(losetup -f --show disk) &&\n");
		if (cut == CUT_LOSING) {
			g_string_append(
				script,
				"\tcp disk cut && truncate -r disk log && log=$(losetup -f --show log) &&\n");
			put_mapping(script, "log", sectors,
				    "log-writes $dev $log");
			g_string_append(script, "\tdev=/dev/mapper/log$$ &&\n");
		}
		put_mapping(script, "t", sectors, "linear $dev 0");
		g_string_append(script, "\t" MOUNT("/dev/mapper/t$$") "\n");
	} else {
		g_string_append(script, MOUNT("disk") "\n");
	}
	for (size_t i = 0; i < workload->count; i++) {
		op_put_source(&workload->ops[i], i, script);
		if (failed && g_str_equal(workload->ops[i].type->name, "fail"))
			put_bad_sectors(script, g_steal_pointer(&failed),
					sectors);
	}
	g_string_append_c(script, '\n');
	if (cut)
		g_string_append_printf(
			script, "%s" MOUNT("cut"),
			cut == CUT_LOSING ?
				cut_by_log :
				"cd ../.. && cp disk cut # the power goes\nexec 9>&-; umount m && ");
	g_string_append_printf(script, "%s\n", command);
	return g_string_free(script, false);
}
