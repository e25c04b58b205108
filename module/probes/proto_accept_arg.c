// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if ->accept takes its flags in a struct. */
#include <net/sock.h>

int probe = sizeof(struct proto_accept_arg);
