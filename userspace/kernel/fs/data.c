// SPDX-License-Identifier: GPL-2.0-only
/* The operations on a file's bytes, size and attributes. */
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/xattr.h>

#include "kernel/fs/judge.h"
#include "kernel/fs/step.h"
#include "util/proc.h"

#define MAX_LENGTH (2 * PAGE)

static int byte_to_write(void)
{
	return op_byte(step.run->position + step.run->done);
}

static void note_resize(uint64_t size)
{
	step_note(CALL_RESIZE)->size = size;
	step.call.size = size;
}

/* Returns room for the bytes, which start as zeroes. */
static char *note_write(uint64_t offset, uint64_t length)
{
	struct call *call = step_note(CALL_WRITE);

	call->offset = offset;
	call->length = length;
	step.call.size = length ? MAX(step.call.size, offset + length) :
				  step.call.size;
	call->size = step.call.size;
	return trace_add_bytes(&step.run->trace, call, length);
}

/* The first @size bytes that the model has for the file at hand, to be freed. */
static char *expected_content(uint64_t size)
{
	struct model *model;
	struct tree tree;
	char *bytes;

	step_note(CALL_OPEN);
	model = model_new(step.run->start, &step.run->trace, PAGE, 0);
	model_build(model, step.run->trace.nr_calls, NULL, 0, &tree);
	bytes = node_bytes(&tree.nodes[model_node(model, step.call.file)],
			   size);
	tree_free(&tree);
	model_free(model);
	return bytes;
}

long fs_write(const struct op *op)
{
	static _Alignas(PAGE) char bytes[MAX_LENGTH];
	int flags = op->type->variant;
	uint64_t length = op_number(op, flags & O_APPEND ? 1 : 2), offset;
	ssize_t done;

	if (step_open(op->words[0], O_RDWR | O_CREAT | flags) < 0)
		return -1;
	offset = flags & O_APPEND ? step.call.size : op_number(op, 1);
	if (flags & O_DSYNC)
		step.call.flags =
			CALL_DURABLE |
			((flags & O_SYNC) == O_SYNC ? 0 : CALL_DATA_ONLY);
	memset(bytes, byte_to_write(), length);
	memcpy(note_write(offset, length), bytes, length);
	done = pwrite(step.fd, bytes, length, (off_t)offset);
	return done >= 0 && (uint64_t)done < length ? refuse(EIO) : done;
}

long fs_write_mapped(const struct op *op)
{
	uint64_t offset = op_number(op, 1), length = op_number(op, 2);
	char *memory;
	long result;

	if (step_open(op->words[0], O_RDWR) < 0)
		return -1;
	if (offset + length > step.call.size)
		return refuse(EINVAL);
	memory = mmap(NULL, offset + length, PROT_READ | PROT_WRITE, MAP_SHARED,
		      step.fd, 0);
	if (memory == MAP_FAILED)
		return -1;
	memset(note_write(offset, length), byte_to_write(), length);
	/* This fails where a store would raise SIGBUS. */
	result = madvise(memory + offset / PAGE * PAGE, offset % PAGE + length,
			 MADV_POPULATE_WRITE);
	if (!result)
		memset(memory + offset, byte_to_write(), length);
	munmap(memory, offset + length);
	return result;
}

long fs_truncate(const struct op *op)
{
	if (step_open(op->words[0], O_RDWR) < 0)
		return -1;
	note_resize(op_number(op, 1));
	return ftruncate(step.fd, (off_t)step.call.size);
}

long fs_create(const struct op *op)
{
	step_aim_at(op->words[0]);
	if (step.call.file)
		note_resize(0);
	return step_open(op->words[0], O_RDWR | O_CREAT | O_TRUNC);
}

long fs_allocate(const struct op *op)
{
	uint64_t offset = op_number(op, 1), length = op_number(op, 2), size;
	int mode = op->type->variant;

	if (step_open(op->words[0], O_RDWR) < 0)
		return -1;
	size = mode & FALLOC_FL_KEEP_SIZE ?
		       step.call.size :
		       MAX(step.call.size, offset + length);
	if (mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE) &&
	    offset < size)
		note_write(offset, MIN(length, size - offset));
	else
		note_resize(size);
	return fallocate(step.fd, mode, (off_t)offset, (off_t)length);
}

long fs_shift(const struct op *op)
{
	bool inserts = op->type->variant == FALLOC_FL_INSERT_RANGE;
	uint64_t offset = op_number(op, 1), length = op_number(op, 2), size;
	uint64_t from = offset + (inserts ? 0 : length);
	g_autofree char *old = NULL;
	char *moved;

	if (step_open(op->words[0], O_RDWR) < 0)
		return -1;
	if (from >= step.call.size)
		return refuse(EINVAL);
	size = inserts ? step.call.size + length : step.call.size - length;
	old = expected_content(step.call.size);
	length = step.call.size - from;
	step.call.name = SHIFT;
	moved = note_write(offset, size - offset);
	memcpy(moved + (size - offset - length), old + from, length);
	note_resize(size);
	return fallocate(step.fd, op->type->variant, (off_t)offset,
			 (off_t)op_number(op, 2));
}

long fs_clone(const struct op *op)
{
	struct file_clone_range range = { .dest_offset = op_number(op, 2),
					  .src_length = op_number(op, 3) };
	g_autofree char *bytes = NULL;
	long result;

	if (step_open(op->words[0], O_RDWR) < 0)
		return -1;
	if (range.src_length > step.call.size)
		return refuse(EINVAL);
	bytes = expected_content(range.src_length);
	range.src_fd = step.fd;
	result = step_open(op->words[1], O_RDWR | O_CREAT);
	if (result >= 0) {
		memcpy(note_write(range.dest_offset, range.src_length), bytes,
		       range.src_length);
		result = ioctl(step.fd, FICLONERANGE, &range);
	}
	close((int)range.src_fd);
	return result;
}

/* The call has all of the file's attributes, changed or not. */
static void note_attributes(void)
{
	step.call.xattrs = xattrs_read(proc_fd_link(step.fd).text, true);
	step_note(CALL_ATTRIBUTES);
}

long fs_chmod(const struct op *op)
{
	mode_t mode = strtoul(op->words[1], NULL, 8);

	if (step_open(op->words[0], O_RDONLY) < 0)
		return -1;
	step.call.mode = (step.call.mode & S_IFMT) | mode;
	note_attributes();
	return fchmod(step.fd, mode);
}

/* Without a value, it removes the attribute. */
long fs_change_xattr(const struct op *op)
{
	const char *value = op->words[1];
	int result, error;

	if (step_open(op->words[0], O_RDONLY) < 0)
		return -1;
	result = value ? fsetxattr(step.fd, XATTR, value, strlen(value), 0) :
			 fremovexattr(step.fd, XATTR);
	error = errno;
	note_attributes();
	return result ? refuse(error) : 0;
}
