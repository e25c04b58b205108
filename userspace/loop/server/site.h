/* SPDX-License-Identifier: GPL-2.0-only */
/* Where in a program the call was made that a rule holds. */
#ifndef LOOP_SERVER_SITE_H
#define LOOP_SERVER_SITE_H

#include <fickle.h>

struct call_site {
	const char *stack; /* see trace/stack.h; NULL if it cannot be had */
	char *command;
	unsigned int rule;
};

/* Releases @held, and replaces @site with that of its call. */
void site_take(struct call_site *site, struct fickle_dev *dev,
	       const struct fickle_held *held);

#endif
