/* SPDX-License-Identifier: GPL-2.0-only */
/* One file to test, which is a file device or lies on a real filesystem. */
#ifndef SELFTESTS_SUBJECT_H
#define SELFTESTS_SUBJECT_H

#include "fs.h"

#define BLOCK FICKLE_BLOCK_SIZE
/* A new subject starts with this many durable blocks of OLD. */
#define SUBJECT_BLOCKS 3

/* What a block holds: any byte throughout, or one of the last three. */
enum {
	OLD = 'A',
	NEW = 'B',
	ZEROES = '0',
	ABSENT = '-',
	MIXED = '?',
};

/**
 * struct subject - the file
 * @dev: where faults go: the file device, or the filesystem's disk
 * @fs: zeroed for a file device
 * @path: of the file
 * @fd: open for reading and writing, also after a crash or a remount
 */
struct subject {
	struct fickle_dev *dev;
	struct test_fs fs;
	char path[64];
	int fd;
};

/* Functions return a negative errno on failure. */

/* @kind is "file", or a type for fs_make(), which may give -ENOPKG. */
int subject_make(struct subject *subject, const char *kind);
void subject_free(struct subject *subject);

static inline bool subject_is_real(const struct subject *subject)
{
	return subject->fs.type;
}

/* Opens another description, with O_RDWR and @flags. */
int subject_open(const struct subject *subject, int flags);

/* Write a block full of @byte, and say what one holds. O_DIRECT works. */
int put_block(int fd, unsigned int block, int byte);
int get_block(int fd, unsigned int block);

/* "old", "new", "zeroes", "absent", "mixed" or an errno's name. */
const char *block_content(int fd, unsigned int block);

/*
 * Adds @rule for the reads or writes of one block that reach the device, having
 * filled in what it matches. Returns its id.
 */
int subject_inject_write(struct subject *subject, unsigned int block,
			 struct fickle_rule rule);
int subject_inject_read(struct subject *subject, unsigned int block,
			struct fickle_rule rule);

#define FAIL_ONCE(errno_value)                                \
	((struct fickle_rule){ .action = FICKLE_ACTION_ERRNO, \
			       .error = (errno_value),        \
			       .count = 1 })
#define FAIL_ALWAYS(errno_value)                              \
	((struct fickle_rule){ .action = FICKLE_ACTION_ERRNO, \
			       .error = (errno_value) })
#define HOLD_ONCE \
	((struct fickle_rule){ .action = FICKLE_ACTION_HOLD, .count = 1 })

/*
 * Writes the dirty pages back and waits, as the kernel might at any time. No
 * description is told of a failure. A real filesystem also flushes.
 *
 * Call it between a failed sync and the next, too. Btrfs retires a failed write
 * in a worker, and until that has run a sync may fail a second time.
 */
int subject_write_back(struct subject *subject);
int subject_evict(struct subject *subject);

/* These need other descriptions to be closed. A crash keeps nothing volatile. */
int subject_remount(struct subject *subject);
int subject_crash(struct subject *subject);

/* For a fixture's set-up: skips the test if the filesystem is not to be had. */
#define ASSERT_MADE(result)                                                    \
	do {                                                                   \
		int made = (result);                                           \
                                                                               \
		if (made == -ENOPKG)                                           \
			SKIP(return, "the filesystem or its mkfs is missing"); \
		ASSERT_EQ(0, made);                                            \
	} while (0)

/* For a fixture whose variants have a `kind`. */
#define SUBJECT_VARIANT(fixture, name)     \
	FIXTURE_VARIANT_ADD(fixture, name) \
	{                                  \
		.kind = #name              \
	}

#define FILESYSTEM_VARIANTS(fixture)    \
	SUBJECT_VARIANT(fixture, ext4); \
	SUBJECT_VARIANT(fixture, xfs);  \
	SUBJECT_VARIANT(fixture, btrfs)

/* A fixture whose data is a struct subject. Add variants to it. */
#define SUBJECT_FIXTURE(fixture)                                          \
	FIXTURE(fixture)                                                  \
	{                                                                 \
		struct subject subject;                                   \
	};                                                                \
	FIXTURE_VARIANT(fixture)                                          \
	{                                                                 \
		const char *kind;                                         \
	};                                                                \
	FIXTURE_SETUP(fixture)                                            \
	{                                                                 \
		ASSERT_MADE(subject_make(&self->subject, variant->kind)); \
	}                                                                 \
	FIXTURE_TEARDOWN(fixture)                                         \
	{                                                                 \
		subject_free(&self->subject);                             \
	}

#endif
