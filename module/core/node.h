/* SPDX-License-Identifier: GPL-2.0-only */
/* Character nodes under /dev/fickle. */
#ifndef FICKLE_NODE_H
#define FICKLE_NODE_H

#include "core/call.h"

/**
 * struct fickle_node - one node; embed it in the device
 * @dev: its device
 * @fops: what an open file gets; their own ->open is not used
 * @open: called with those in place. It takes a reference if it keeps @dev.
 * @devt: set by fickle_node_add()
 */
struct fickle_node {
	struct fickle_device *dev;
	const struct file_operations *fops;
	int (*open)(struct fickle_device *dev, struct file *file);
	dev_t devt;
};

/* The node's name is the device's, and then @suffix. */
int fickle_node_add(struct fickle_node *node, const char *suffix);
void fickle_node_remove(struct fickle_node *node);

/* Makes @handle the file's private data, references @dev, counts the open. */
void fickle_handle_open(struct fickle_handle *handle, struct fickle_device *dev,
			struct file *file);
void fickle_handle_close(struct fickle_handle *handle);

int fickle_nodes_init(void);
void fickle_nodes_exit(void);

#endif
