// SPDX-License-Identifier: GPL-2.0-only
/* Since 6.5 a splice through ->read_iter has a helper of its own. */
#include <linux/fs.h>

const struct file_operations probe = { .splice_read = copy_splice_read };
