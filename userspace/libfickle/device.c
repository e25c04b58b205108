// SPDX-License-Identifier: MIT
/* Handles: creating, finding, configuring and destroying devices. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "private.h"

static int new_handle(struct fickle_dev **handle)
{
	struct fickle_dev *dev = calloc(1, sizeof(*dev));
	int fd;

	*handle = NULL;
	if (!dev)
		return libfickle_fail(ENOMEM, "out of memory");
	fd = fickle_control_open();
	if (fd < 0) {
		free(dev);
		return fd;
	}
	dev->control = fd;
	dev->owner = -1;
	*handle = dev;
	return 0;
}

/* Ties the handle to the id that a command returned, or frees it on an error. */
static int bind_handle(struct fickle_dev **handle, int id)
{
	struct fickle_dev *dev = *handle;
	struct fickle_info info;
	int err = id;

	if (id >= 0) {
		dev->id = id;
		err = fickle_get_info(dev, &info);
	}
	if (err < 0) {
		fickle_close(dev);
		*handle = NULL;
		return err;
	}
	dev->number = makedev(info.major, info.minor);
	memcpy(dev->name, info.name, sizeof(dev->name));
	snprintf(dev->path, sizeof(dev->path), "%s/%s", FICKLE_DEVICE_DIR,
		 info.name);
	return 0;
}

int fickle_create(struct fickle_dev **dev, unsigned int type, const char *name,
		  const struct fickle_settings *settings, unsigned int flags)
{
	struct fickle_create args = {
		.type = type,
		.flags = flags & FICKLE_PERSIST ? 0 : FICKLE_CREATE_OWNED,
	};
	int result;

	*dev = NULL;
	if (flags & ~FICKLE_PERSIST)
		return libfickle_fail(EINVAL, "a flag is unknown");
	/* A name that does not fit is still long enough to be refused. */
	if (name)
		memcpy(args.name, name, strnlen(name, sizeof(args.name)));
	if (settings)
		args.settings = *settings;
	result = new_handle(dev);
	if (!*dev)
		return result;
	result = fickle_command((*dev)->control, FICKLE_CMD_CREATE, &args,
				sizeof(args));
	if (result >= 0)
		(*dev)->owner = args.owner_fd;
	return bind_handle(dev, result);
}

int fickle_attach(struct fickle_dev **dev, const char *name)
{
	static const char folder[] = FICKLE_DEVICE_DIR "/";
	struct fickle_find args = {};
	int err;

	if (!strncmp(name, folder, strlen(folder)))
		name += strlen(folder);
	/* Cut short, it is still longer than any device's. */
	memcpy(args.name, name, strnlen(name, sizeof(args.name) - 1));
	err = new_handle(dev);
	if (!*dev)
		return err;
	return bind_handle(dev, fickle_command((*dev)->control, FICKLE_CMD_FIND,
					       &args, sizeof(args)));
}

int fickle_destroy(struct fickle_dev *dev)
{
	struct fickle_target args = {};

	return fickle_control(dev, FICKLE_CMD_DESTROY, &args, sizeof(args));
}

void fickle_close(struct fickle_dev *dev)
{
	if (!dev)
		return;
	if (dev->owner >= 0)
		close(dev->owner);
	close(dev->control);
	free(dev);
}

uint32_t fickle_id(const struct fickle_dev *dev)
{
	return dev->id;
}

const char *fickle_name(const struct fickle_dev *dev)
{
	return dev->name;
}

const char *fickle_path(const struct fickle_dev *dev)
{
	return dev->path;
}

int fickle_control_fd(const struct fickle_dev *dev)
{
	return dev->control;
}

static int open_node(const struct fickle_dev *dev, const char *suffix,
		     int flags)
{
	char path[sizeof(dev->path) + sizeof(FICKLE_MARKS_SUFFIX)];
	int fd;

	snprintf(path, sizeof(path), "%s%s", dev->path, suffix);
	/* A regular file in the place of a missing node would swallow a test. */
	fd = open(path, flags & ~O_CREAT, 0);
	return fd < 0 ? libfickle_fail_errno(path) : fd;
}

/* A node can outlive its device, and the number of a disk goes to the next one. */
int fickle_open(const struct fickle_dev *dev, int flags)
{
	int fd = open_node(dev, "", flags);
	struct stat node;

	if (fd < 0 || (!fstat(fd, &node) && node.st_rdev == dev->number))
		return fd;
	close(fd);
	return libfickle_fail(ESTALE, "%s is the node of another device",
			      dev->path);
}

int fickle_open_marks(const struct fickle_dev *dev, int flags)
{
	return open_node(dev, FICKLE_MARKS_SUFFIX,
			 (flags & ~O_ACCMODE) | O_WRONLY);
}

int fickle_configure(struct fickle_dev *dev,
		     const struct fickle_settings *settings)
{
	struct fickle_set args = { .settings = *settings };

	return fickle_control(dev, FICKLE_CMD_SET, &args, sizeof(args));
}

int fickle_set(struct fickle_dev *dev, enum fickle_setting key, uint64_t value)
{
	struct fickle_settings settings = {};

	if ((unsigned int)key >= FICKLE_NR_SETTINGS)
		return libfickle_fail(EINVAL, "the setting is unknown");
	fickle_settings_put(&settings, key, value);
	return fickle_configure(dev, &settings);
}

int64_t fickle_stat(struct fickle_dev *dev, enum fickle_stat stat)
{
	struct fickle_info info;
	int err;

	if ((unsigned int)stat >= FICKLE_NR_STATS)
		return libfickle_fail(EINVAL, "the statistic is unknown");
	err = fickle_get_info(dev, &info);
	return err ? err : (int64_t)info.stats[stat];
}
