// SPDX-License-Identifier: GPL-2.0-only
/* Reads Btrfs's log tree and ext4's fast commits from the disk. */
#include <endian.h>
#include <linux/btrfs_tree.h>
#include <stdio.h>
#include <string.h>

#include "story.h"

#define SUPER_GENERATION 0x10048
#define SUPER_LOG_ROOT 0x10060
/* In a node of Btrfs. */
enum { NODE_ADDRESS = 48, NODE_OWNER = 88, NODE_COUNT = 96, NODE_LEVEL = 100 };
enum { NODE_ITEMS = 101, KEY_SIZE = 17, ITEM_SIZE = 25, POINTER_SIZE = 33 };

#define JBD2_COMMIT_BLOCK 0xc03b399800000002

static struct fickle_dev *disk;
static uint64_t generation;
/* From a node's address to its place on the disk. One chunk holds them all. */
static uint64_t shift;

/* For each letter, how many entries there are, and the sum of their lengths. */
static struct {
	unsigned int count;
	unsigned long amount;
} sorts['z' + 1];

static uint64_t stored(uint64_t offset, size_t size)
{
	uint64_t word = 0;

	fickle_read_store(disk, FICKLE_VIEW_CURRENT, offset, &word, size);
	return le64toh(word);
}

#define STORED(at, type, member)                     \
	stored((at) + offsetof(struct type, member), \
	       sizeof(((struct type *)0)->member))

static void count(int letter, unsigned long amount)
{
	sorts[letter].count++;
	sorts[letter].amount += amount;
}

/*
 * [i]node, or [o]nly that it exists; [e]xtent, [h]ole or [s]mall file's data; [x]attr;
 * [d]irectory entry, or a range of [k]eys that are all logged; [r]eference from a
 * folder. A stamp that cannot be right counts as [w]rong.
 */
static void count_item(unsigned int type, uint64_t at)
{
	switch (type) {
	case BTRFS_INODE_ITEM_KEY:
		count(STORED(at, btrfs_inode_item, generation) ? 'i' : 'o',
		      S_ISDIR(STORED(at, btrfs_inode_item, mode)) ?
			      0 :
			      STORED(at, btrfs_inode_item, size) / BLOCK);
		if (STORED(at, btrfs_inode_item, transid) != generation + 1 ||
		    (STORED(at, btrfs_inode_item, size) >= BLOCK &&
		     STORED(at, btrfs_inode_item, sequence) - 1 > 1 << 16))
			count('w', 0);
		break;
	case BTRFS_EXTENT_DATA_KEY:
		if (STORED(at, btrfs_file_extent_item, type) ==
		    BTRFS_FILE_EXTENT_INLINE)
			count('s', 0);
		else
			count(STORED(at, btrfs_file_extent_item, disk_bytenr) ?
				      'e' :
				      'h',
			      STORED(at, btrfs_file_extent_item, num_bytes) /
				      BLOCK);
		if (STORED(at, btrfs_file_extent_item, generation) - 1 >
		    generation)
			count('w', 0);
		break;
	default:
		count(type == BTRFS_XATTR_ITEM_KEY    ? 'x' :
		      type == BTRFS_DIR_INDEX_KEY     ? 'd' :
		      type == BTRFS_DIR_LOG_INDEX_KEY ? 'k' :
							'r',
		      0);
	}
}

/* The tree of roots has one more tree for each subvolume. */
static void walk(uint64_t address, const uint64_t *inodes)
{
	uint64_t node = address + shift, items = node + NODE_ITEMS;
	uint64_t length = stored(node + NODE_COUNT, 4);
	bool is_leaf = !stored(node + NODE_LEVEL, 1);

	if (stored(node + NODE_ADDRESS, 8) != address)
		return;
	for (uint64_t i = 0; i < length; i++) {
		uint64_t key = items + i * (is_leaf ? ITEM_SIZE : POINTER_SIZE);
		uint64_t object = stored(key, 8), next = 0;
		unsigned int type = object == BTRFS_TREE_LOG_OBJECTID ?
					    BTRFS_ROOT_ITEM_KEY :
					    0;

		for (int path = 0; path < NR_PATHS && !type; path++)
			if (inodes[path] == object)
				type = stored(key + 8, 1);
		if (!is_leaf)
			next = stored(key + KEY_SIZE, 8);
		else if (type == BTRFS_ROOT_ITEM_KEY)
			next = STORED(items + stored(key + KEY_SIZE, 4),
				      btrfs_root_item, bytenr);
		else if (type)
			count_item(type, items + stored(key + KEY_SIZE, 4));
		if (next)
			walk(next, inodes);
	}
}

/*
 * A fast commit's tags, from 1: a range is added or deleted; a name is created, linked
 * or unlinked; an inode; padding; the tail; the head.
 */
static void count_tags(uint64_t at, uint64_t end)
{
	static const char letters[] = "?ehcluipt0";

	while (at + 4 <= end) {
		uint64_t tag = stored(at, 2), length = stored(at + 2, 2);

		if (!tag || tag >= strlen(letters))
			return;
		count(letters[tag], tag == 1 ? stored(at + 12, 2) & 0x7fff :
				    tag == 2 ? stored(at + 12, 4) :
				    tag == 6 ? length :
					       0);
		/* Behind its id and checksum, the tail must not leak memory. */
		for (uint64_t i = 8; tag == 8 && i + 8 <= length; i += 256)
			if (stored(at + 4 + i, 8))
				count('w', 0);
		at += 4 + length;
	}
}

void logged_begin(struct subject *s)
{
	disk = s->dev;
	generation = stored(SUPER_GENERATION, 8);
	memset(sorts, 0, sizeof(sorts));
	fickle_set(disk, FICKLE_SET_TRACE_EVENTS, 1024);
}

const char *logged_end(struct subject *s, const uint64_t *inodes)
{
	bool is_btrfs = fs_is(&s->fs, "btrfs"), commit = false, wrote = false;
	struct fickle_event event;
	static char text[160];
	uint64_t cursor = 0;
	int flushes = 0;

	while (fickle_trace(disk, &cursor, &event, 1) == 1) {
		flushes += event.op == FICKLE_OP_FLUSH;
		if (event.op != FICKLE_OP_WRITE || event.io & FICKLE_IO_FILE)
			continue;
		wrote = true;
		commit |= stored(event.offset, 8) ==
			  __builtin_bswap64(JBD2_COMMIT_BLOCK);
		if (!is_btrfs)
			count_tags(event.offset, event.offset + event.length);
		else if (stored(event.offset + NODE_OWNER, 8) ==
			 BTRFS_TREE_LOG_OBJECTID)
			shift = event.offset -
				stored(event.offset + NODE_ADDRESS, 8);
	}
	if (is_btrfs)
		commit = stored(SUPER_GENERATION, 8) != generation;
	if (is_btrfs && wrote && !commit)
		walk(stored(SUPER_LOG_ROOT, 8), inodes);
	sprintf(text, "%s/%d",
		commit ? "commit" :
		wrote  ? "log" :
			 "nothing",
		flushes);
	for (int letter = 'a'; letter <= 'z' && !commit; letter++)
		if (sorts[letter].count)
			sprintf(strchr(text, '\0'),
				sorts[letter].amount ? ",%u%c%lu" : ",%u%c",
				sorts[letter].count, letter,
				sorts[letter].amount);
	return text;
}
