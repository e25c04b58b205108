// SPDX-License-Identifier: MIT
/* Power, views of the store, and clones. */
#include <errno.h>

#include "private.h"

int fickle_cut_power(struct fickle_dev *dev, enum fickle_keep keep,
		     uint64_t seed)
{
	struct fickle_cut args = { .keep = keep, .seed = seed };

	return fickle_control(dev, FICKLE_CMD_CUT, &args, sizeof(args));
}

int fickle_restore_power(struct fickle_dev *dev)
{
	struct fickle_target args = {};

	return fickle_control(dev, FICKLE_CMD_RESTORE, &args, sizeof(args));
}

int fickle_read_store(struct fickle_dev *dev, enum fickle_view view,
		      uint64_t offset, void *buf, size_t length)
{
	struct fickle_peek args = {
		.view = view,
		.offset = offset,
		.length = length,
		.buf = libfickle_address(buf),
	};

	return fickle_control(dev, FICKLE_CMD_PEEK, &args, sizeof(args));
}

int fickle_write_store(struct fickle_dev *dev, uint64_t offset, const void *buf,
		       size_t length)
{
	struct fickle_poke args = {
		.offset = offset,
		.length = length,
		.buf = libfickle_address(buf),
	};

	return fickle_control(dev, FICKLE_CMD_POKE, &args, sizeof(args));
}

int fickle_next_extent(struct fickle_dev *dev, enum fickle_view view,
		       uint64_t *offset, uint64_t *length)
{
	struct fickle_extent args = { .view = view, .offset = *offset };
	int err = fickle_control(dev, FICKLE_CMD_EXTENT, &args, sizeof(args));

	if (err)
		return err;
	*offset = args.offset;
	*length = args.length;
	return args.length > 0;
}

int fickle_copy_from(struct fickle_dev *dev, struct fickle_dev *source,
		     enum fickle_view view)
{
	struct fickle_copy args = { .source = source->id, .view = view };

	return fickle_control(dev, FICKLE_CMD_COPY, &args, sizeof(args));
}

int fickle_clone(struct fickle_dev **clone, struct fickle_dev *source,
		 enum fickle_view view, const char *name, unsigned int flags)
{
	/* udev opens a new disk for a moment, to see what is on it. */
	enum { UDEV_MS = 10000, UDEV_TRIES = 5 };
	struct fickle_settings settings = {};
	struct fickle_info info;
	int err, tries;

	*clone = NULL;
	err = fickle_get_info(source, &info);
	if (err)
		return err;
	if (info.type != FICKLE_DISK && info.type != FICKLE_FILE)
		return libfickle_fail(EOPNOTSUPP,
				      "only a disk or a file can be cloned");
	fickle_settings_put(&settings, FICKLE_SET_SIZE,
			    info.settings.value[FICKLE_SET_SIZE]);
	fickle_settings_put(&settings, FICKLE_SET_UNIT,
			    info.settings.value[FICKLE_SET_UNIT]);
	err = fickle_create(clone, FICKLE_DISK, name, &settings, flags);
	if (err)
		return err;

	err = fickle_copy_from(*clone, source, view);
	for (tries = 0; err == -EBUSY && tries < UDEV_TRIES; tries++) {
		fickle_wait_for(*clone, FICKLE_STAT_OPEN, 0, 0, UDEV_MS);
		err = fickle_copy_from(*clone, source, view);
	}
	if (err) {
		fickle_destroy(*clone);
		fickle_close(*clone);
		*clone = NULL;
	}
	return err;
}
