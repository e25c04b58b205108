// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if sendfile and splice reach a socket through ->sendpage. */
#include <linux/net.h>

int probe = offsetof(const struct proto_ops, sendpage);
