/* SPDX-License-Identifier: GPL-2.0-only */
/* What declares io_uring's driver interface, wherever that is. */
#include <linux/io_uring.h>
#include <linux/io_uring_types.h>
#if __has_include(<linux/io_uring/cmd.h>)
#include <linux/io_uring/cmd.h>
#endif
