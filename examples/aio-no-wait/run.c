// SPDX-License-Identifier: GPL-2.0-only
/* O_DSYNC makes a write durable when it completes, not when it is submitted. */
#include <err.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EVENTS_TO_WAIT_FOR 0

static char block[4096] __attribute__((aligned(4096))) = "record";

int main(void)
{
	int fd = open("data", O_WRONLY | O_DIRECT | O_DSYNC);
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_PWRITE,
				.aio_fildes = fd,
				.aio_buf = (uintptr_t)block,
				.aio_nbytes = sizeof(block) };
	struct io_event event = { .res = sizeof(block) };
	struct iocb *requests[] = { &request };
	aio_context_t context = 0;

	if (fd < 0 || syscall(SYS_io_setup, 1, &context) ||
	    syscall(SYS_io_submit, context, 1, requests) != 1 ||
	    syscall(SYS_io_getevents, context, EVENTS_TO_WAIT_FOR, 1, &event,
		    NULL) < 0)
		err(1, "data");
	if (event.res != sizeof(block))
		errx(1, "the write failed");
	puts("saved");
	return fflush(stdout);
}
