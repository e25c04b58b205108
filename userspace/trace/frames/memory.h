/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows pointers in a stopped thread's memory. What cannot be read is zero, so
 * a walk needs no other check than that for the end of its list.
 */
#ifndef TRACE_FRAMES_MEMORY_H
#define TRACE_FRAMES_MEMORY_H

#include <stdint.h>
#include <sys/types.h>

#define MEMORY_BLOCK 1024
#define MEMORY_BLOCKS 64

/*
 * A system call for each word would cost more than the traced call does. One
 * walk mostly needs the blocks that the last did, so those are read in one go.
 */
struct memory {
	pid_t thread;
	unsigned int count;
	uint64_t addresses[MEMORY_BLOCKS];
	uint64_t used; /* a bit for each block */
	unsigned char blocks[MEMORY_BLOCKS][MEMORY_BLOCK];
};

/* Call it before each walk, since the program has run meanwhile. */
void memory_refresh(struct memory *memory, pid_t thread);

/* A little-endian number of @size bytes, at most 8. */
uint64_t memory_number(struct memory *memory, uint64_t address, size_t size);

static inline uint64_t memory_word(struct memory *memory, uint64_t address)
{
	return memory_number(memory, address, sizeof(uint64_t));
}

/* A new copy with zeroes after it, or NULL if @size is absurd or unreadable. */
void *memory_copy(const struct memory *memory, uint64_t address, uint64_t size);

#endif
