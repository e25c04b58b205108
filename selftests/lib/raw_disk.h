/* SPDX-License-Identifier: GPL-2.0-only */
/* A fickle disk without a filesystem, where one call makes one request. */
#ifndef SELFTESTS_RAW_DISK_H
#define SELFTESTS_RAW_DISK_H

#include <fickle.h>
#include <linux/aio_abi.h>

#define RAW_BLOCK 4096ULL
#define RAW_MAX_LENGTH (64 * RAW_BLOCK)
/* What a range "holds" if its bytes differ. */
#define RAW_MIXED 256

struct raw_disk {
	struct fickle_dev *dev;
	int fd;
	aio_context_t aio;
};

/* Functions return a negative errno on failure. */

/* Makes one with a trace, and opens it for direct I/O. */
int raw_make(struct raw_disk *disk, uint64_t size, unsigned int unit);
void raw_free(struct raw_disk *disk);

int raw_open(struct raw_disk *disk);
int raw_close(struct raw_disk *disk);
/* After a cut: closes, restores the power, and opens. */
int raw_recover(struct raw_disk *disk);
int raw_crash(struct raw_disk *disk, enum fickle_keep keep, uint64_t seed);

/* These fill a range with @byte, and return 0. */
int raw_write(struct raw_disk *disk, uint64_t offset, size_t length, int byte);
int raw_write_fua(struct raw_disk *disk, uint64_t offset, size_t length,
		  int byte);
/* @request is BLKZEROOUT or BLKDISCARD. */
int raw_zero(struct raw_disk *disk, unsigned long request, uint64_t offset,
	     uint64_t length);
int raw_flush(struct raw_disk *disk);

/* These start a request. raw_reap() gives the next to end: 0 or its error. */
int raw_start_write(struct raw_disk *disk, uint64_t offset, size_t length,
		    int byte, int rw_flags);
int raw_start_flush(struct raw_disk *disk);
int raw_reap(struct raw_disk *disk);

/* These return the byte that fills a range, or RAW_MIXED. */
int raw_read(struct raw_disk *disk, uint64_t offset, size_t length);
int raw_peek(struct fickle_dev *dev, enum fickle_view view, uint64_t offset,
	     size_t length);
int raw_fill_of(const void *buf, size_t length);

#endif
