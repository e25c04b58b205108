// SPDX-License-Identifier: GPL-2.0-only
/* Direct and asynchronous I/O on a disk. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "contract_output.h"
#include "raw_disk.h"
#include "util/macros.h"

/* A held write reads its buffer only when it goes on, so they take turns. */
static __thread unsigned char pool[8][RAW_MAX_LENGTH]
	__attribute__((aligned(RAW_BLOCK)));
static __thread unsigned char buffer[RAW_MAX_LENGTH]
	__attribute__((aligned(RAW_BLOCK)));
static __thread unsigned int turn;

int raw_open(struct raw_disk *disk)
{
	disk->fd = fickle_open(disk->dev, O_RDWR | O_DIRECT | O_CLOEXEC);
	return disk->fd < 0 ? disk->fd : 0;
}

int raw_close(struct raw_disk *disk)
{
	close(disk->fd);
	disk->fd = -1;
	/* A request that has just ended may hold the file a moment longer. */
	return fickle_wait_for(disk->dev, FICKLE_STAT_OPEN, 0, 0,
			       contract_timeout_ms());
}

int raw_make(struct raw_disk *disk, uint64_t size, unsigned int unit)
{
	struct fickle_settings settings = {};

	*disk = (struct raw_disk){ .fd = -1 };
	fickle_settings_put(&settings, FICKLE_SET_SIZE, size);
	fickle_settings_put(&settings, FICKLE_SET_UNIT, unit);
	fickle_settings_put(&settings, FICKLE_SET_TRACE_EVENTS, 256);
	return fickle_create(&disk->dev, FICKLE_DISK, NULL, &settings, 0) ?:
		       raw_open(disk);
}

void raw_free(struct raw_disk *disk)
{
	fickle_close(disk->dev);
	if (disk->aio)
		syscall(SYS_io_destroy, disk->aio);
	close(disk->fd);
}

int raw_recover(struct raw_disk *disk)
{
	return raw_close(disk)			       ?:
		       fickle_restore_power(disk->dev) ?:
							 raw_open(disk);
}

int raw_crash(struct raw_disk *disk, enum fickle_keep keep, uint64_t seed)
{
	return fickle_cut_power(disk->dev, keep, seed) ?: raw_recover(disk);
}

static int whole(ssize_t result, size_t length)
{
	if (result < 0)
		return -errno;
	return result == length ? 0 : -EMSGSIZE;
}

int raw_write(struct raw_disk *disk, uint64_t offset, size_t length, int byte)
{
	memset(buffer, byte, length);
	return whole(pwrite(disk->fd, buffer, length, offset), length);
}

/* A synchronous O_DSYNC write would be followed by a flush. */
int raw_write_fua(struct raw_disk *disk, uint64_t offset, size_t length,
		  int byte)
{
	return raw_start_write(disk, offset, length, byte, RWF_DSYNC) ?:
		       raw_reap(disk);
}

int raw_zero(struct raw_disk *disk, unsigned long request, uint64_t offset,
	     uint64_t length)
{
	uint64_t range[] = { offset, length };

	return contract_errno(ioctl(disk->fd, request, range));
}

int raw_flush(struct raw_disk *disk)
{
	return contract_errno(fsync(disk->fd));
}

static int start(struct raw_disk *disk, struct iocb *iocb)
{
	if (!disk->aio && syscall(SYS_io_setup, ARRAY_SIZE(pool), &disk->aio))
		return -errno;
	iocb->aio_fildes = disk->fd;
	return whole(syscall(SYS_io_submit, disk->aio, 1, &iocb), 1);
}

int raw_start_write(struct raw_disk *disk, uint64_t offset, size_t length,
		    int byte, int rw_flags)
{
	void *buf = memset(pool[turn++ % ARRAY_SIZE(pool)], byte, length);
	struct iocb iocb = {
		.aio_lio_opcode = IOCB_CMD_PWRITE,
		.aio_buf = (uintptr_t)buf,
		.aio_nbytes = length,
		.aio_offset = offset,
		.aio_rw_flags = rw_flags,
	};

	return start(disk, &iocb);
}

int raw_start_flush(struct raw_disk *disk)
{
	struct iocb iocb = { .aio_lio_opcode = IOCB_CMD_FSYNC };

	return start(disk, &iocb);
}

int raw_reap(struct raw_disk *disk)
{
	struct timespec timeout = { .tv_sec = contract_timeout_ms() / 1000 };
	struct io_event event;
	int err;

	err = whole(syscall(SYS_io_getevents, disk->aio, 1, 1, &event,
			    &timeout),
		    1);
	return err ?: event.res < 0 ? event.res : 0;
}

int raw_fill_of(const void *buf, size_t length)
{
	const unsigned char *bytes = buf;

	return memcmp(bytes, bytes + 1, length - 1) ? RAW_MIXED : bytes[0];
}

int raw_read(struct raw_disk *disk, uint64_t offset, size_t length)
{
	return whole(pread(disk->fd, buffer, length, offset), length) ?:
		       raw_fill_of(buffer, length);
}

int raw_peek(struct fickle_dev *dev, enum fickle_view view, uint64_t offset,
	     size_t length)
{
	return fickle_read_store(dev, view, offset, buffer, length) ?:
		       raw_fill_of(buffer, length);
}
