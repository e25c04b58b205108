/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest's init: one static program, since starting processes is slow. */
#ifndef VM_GUEST_GUEST_H
#define VM_GUEST_GUEST_H

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"
#include "vm/protocol.h"

/* Ends with NULL once it is not empty. */
struct words {
	char **items;
	unsigned int count;
};

struct job {
	struct words argv, env, rw;
	char *directory, *kernel, *module;
	struct frame_start start;
};

/* port.c */
void port_open(void);
void port_send(enum frame_type type, const void *data, size_t size);
/* The caller frees the data. */
void *port_receive(struct frame_header *header);
bool write_fully(int fd, const void *data, size_t size);
void give_up(const char *fmt, ...) __printf(1, 2) __noreturn;
/* Tells the host how the job ended, once the kernel's log is out. */
void finish(enum frame_type type, const void *data, size_t size) __noreturn;

/* root.c */
void mount_kernel_filesystems(void);
void enter_host_root(const struct job *job);
void sync_rw_folders(const struct job *job);

/* command.c */
void run_command(const struct job *job) __noreturn;

#endif
