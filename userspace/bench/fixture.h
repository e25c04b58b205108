/* SPDX-License-Identifier: GPL-2.0-only */
/* Data that can be checked, and the files and devices that benchmarks run on. */
#ifndef BENCH_FIXTURE_H
#define BENCH_FIXTURE_H

#include <fickle.h>
#include <liburing.h>
#include <pthread.h>

#include "bench/bench.h"
#include "util/clock.h"

#define BLOCK 4096

/* Aligned for O_DIRECT, and already faulted in. */
void *buffer_new(size_t size);

/* Each 8-byte word of the pattern tells its place. Sizes are multiples of 8. */
void pattern_fill(void *buffer, uint64_t place, size_t size);
/*
 * Ends the benchmark unless @moved is @size and the pattern is there: all of it
 * if @whole, or else both ends. Then spoils the ends, so that a later call
 * which moves nothing cannot pass.
 */
void pattern_check(void *buffer, uint64_t place, size_t size, long moved,
		   bool whole);
/* Fills the start of a file or a disk with the pattern, durably. */
void pattern_write(int fd, uint64_t size);
/* Reads a range and checks it, for @tally: as one operation and one call. */
void pattern_read(int fd, void *buffer, uint64_t offset, size_t size,
		  struct tally *tally);

/* A file of the pattern in memory. */
int memory_file(uint64_t size);

struct fickle_dev *disk_new(uint64_t size);
struct fickle_dev *loopback_new(void);
/* Replaces the disk's rules by a delay of each @op. Returns the rule's id. */
int disk_delay(struct fickle_dev *disk, enum fickle_op_type op, uint64_t delay);

/*
 * A file of the pattern on a real filesystem: ext4 on a new *@disk, or in a
 * native run the user's folder, with *@disk NULL.
 */
int stored_file(uint64_t size, struct fickle_dev **disk);

/* Skips the benchmark if the kernel has no io_uring. */
void ring_init(struct io_uring *ring, unsigned int entries, unsigned int flags);
pthread_t thread_start(void *(*function)(void *), void *argument);

/* Runs @fmt with sh, its output in *@output unless NULL. Skips if a tool is missing. */
void shell(char **output, const char *fmt, ...) __printf(2, 3);

#endif
