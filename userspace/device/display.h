/* SPDX-License-Identifier: GPL-2.0-only */
/* What several commands print about a device. */
#ifndef DEVICE_DISPLAY_H
#define DEVICE_DISPLAY_H

#include "device/device.h"

/* Its identity, state, settings and counters. */
struct json_object *info_to_json(const struct fickle_info *info);

/* Prints a new device's path, or all of it as JSON. Returns the exit status. */
int print_created(struct fickle_dev *handle, bool as_json);

/* Prints the rules, or appends them to @array unless that is NULL. */
int list_rules(struct device *device, struct json_object *array);

/* What traced, held and logged operations have in common. */
struct operation {
	uint32_t op, io, rule;
	uint64_t offset, length, ino, file_offset, connection;
};

#define OPERATION_ON(item, connection)                                    \
	((struct operation){ (item)->op, (item)->io, (item)->rule,        \
			     (item)->offset, (item)->length, (item)->ino, \
			     (item)->file_offset, (connection) })
/* Of a logged one, and of a traced or held one. */
#define OPERATION_OF(item) OPERATION_ON(item, 0)
#define CALL_OF(item) OPERATION_ON(item, (item)->connection)

/* "write 4096 at 8192 (file) inode 12 at 0 [rule 1]", with no newline */
void print_operation(struct operation operation);
void operation_to_json(struct operation operation, struct json_object *object);

#endif
