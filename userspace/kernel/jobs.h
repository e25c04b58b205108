/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's part: runs a search in VMs, and goes on when a kernel dies. */
#ifndef KERNEL_JOBS_H
#define KERNEL_JOBS_H

#include "kernel/search.h"
#include "vm/vm.h"

/* Adds what @count workers find to @report. Returns as workers_run() does. */
int search_in_workers(const struct search *search, const struct vm_spec *vm,
		      size_t count, struct report *report);

/* In a worker: changes @search as its --job option says. */
void search_take_job(struct search *search, const char *job);

#endif
