// SPDX-License-Identifier: GPL-2.0-only
/* The registry, and the life of a device. */
#include <linux/ctype.h>
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/stringhash.h>
#include <linux/xarray.h>

#include "core/call.h"
#include "fault/sleep.h"
#include "store/store.h"

static const struct fickle_device_type *const types[] = {
	[FICKLE_STREAM] = &fickle_stream_type,
	[FICKLE_FILE] = &fickle_file_type,
	[FICKLE_DISK] = &fickle_disk_type,
	[FICKLE_SOCKET] = &fickle_socket_type,
};

/*
 * A device is in both tables from before its nodes exist until after they are
 * gone, so that a name is never published twice. Lookups see it only while it
 * is ready and live. The lock is not held while nodes come and go.
 */
static DEFINE_MUTEX(registry_lock);
static DEFINE_XARRAY(by_id);
static DEFINE_HASHTABLE(by_name, 10);
static unsigned int device_count;
static u32 last_id;

static u32 name_hash(const char *name)
{
	return full_name_hash(NULL, name, strlen(name));
}

static struct fickle_device *named(const char *name)
{
	struct fickle_device *dev;

	hash_for_each_possible(by_name, dev, name_link, name_hash(name))
		if (!strcmp(dev->name, name))
			return dev;
	return NULL;
}

static struct fickle_device *get_visible(struct fickle_device *dev)
{
	if (!dev || !dev->ready || !fickle_device_live(dev))
		return NULL;
	return fickle_device_get(dev);
}

struct fickle_device *fickle_device_by_id(u32 id)
{
	struct fickle_device *dev;

	mutex_lock(&registry_lock);
	dev = get_visible(xa_load(&by_id, id));
	mutex_unlock(&registry_lock);
	return dev;
}

struct fickle_device *fickle_device_by_name(const char *name)
{
	struct fickle_device *dev;

	mutex_lock(&registry_lock);
	dev = get_visible(named(name));
	mutex_unlock(&registry_lock);
	return dev;
}

struct fickle_device *fickle_device_next(u64 id)
{
	struct fickle_device *dev;
	unsigned long index;

	if (id > INT_MAX)
		return NULL;
	mutex_lock(&registry_lock);
	xa_for_each_start(&by_id, index, dev, id)
		if (get_visible(dev))
			break;
	mutex_unlock(&registry_lock);
	return dev;
}

static int enrol_locked(struct fickle_call *call, struct fickle_device *dev)
{
	if (device_count == FICKLE_MAX_DEVICES || last_id == INT_MAX)
		return fickle_refuse(call, -ENOSPC,
				     FICKLE_LIMIT_WHY(FICKLE_MAX_DEVICES,
						      "devices"));
	if (named(dev->name))
		return fickle_refuse(call, -EEXIST,
				     "a device with this name exists");
	dev->id = ++last_id;
	if (xa_insert(&by_id, dev->id, dev, FICKLE_GFP))
		return -ENOMEM;
	if (!dev->name[0])
		snprintf(dev->name, sizeof(dev->name), "%s@%u", dev->type->name,
			 dev->id);
	hash_add(by_name, &dev->name_link, name_hash(dev->name));
	device_count++;
	return 0;
}

static void withdraw(struct fickle_device *dev)
{
	mutex_lock(&registry_lock);
	xa_erase(&by_id, dev->id);
	hash_del(&dev->name_link);
	device_count--;
	mutex_unlock(&registry_lock);
}

static size_t cost_of(const struct fickle_device_type *type)
{
	return kmalloc_size_roundup(type->size) + type->overhead;
}

static void release(struct kref *ref)
{
	struct fickle_device *dev =
		container_of(ref, struct fickle_device, ref);

	fickle_sleepers_exit(dev);
	fickle_rules_remove(dev, 0);
	fickle_trace_replace(dev, NULL, 0);
	fickle_store_destroy(dev->store);
	mutex_destroy(&dev->config_lock);
	fickle_memory_uncharge(cost_of(dev->type));
	kfree(dev);
}

void fickle_device_put(struct fickle_device *dev)
{
	might_sleep();
	kref_put(&dev->ref, release);
}

static const char *bad_name(const char name[FICKLE_NAME_SIZE])
{
	size_t i, length = strnlen(name, FICKLE_NAME_SIZE);

	if (length > FICKLE_MAX_NAME)
		return "the name is above the limit of 24 characters";
	if (memchr_inv(name + length, 0, FICKLE_NAME_SIZE - length))
		return "the name is not padded with NULs";
	for (i = 0; i < length; i++) {
		char c = name[i];

		if (!(isascii(c) && isalnum(c)) && c != '_' && !(i && c == '-'))
			return "a name is letters, digits, '_' and, after the first, '-'";
	}
	return NULL;
}

static struct fickle_device *allocate(const struct fickle_device_type *type)
{
	struct fickle_device *dev;

	if (fickle_memory_charge(cost_of(type)))
		return ERR_PTR(-ENOSPC);
	dev = kzalloc(type->size, FICKLE_GFP);
	if (!dev) {
		fickle_memory_uncharge(cost_of(type));
		return ERR_PTR(-ENOMEM);
	}
	dev->type = type;
	dev->live = true;
	kref_init(&dev->ref);
	mutex_init(&dev->config_lock);
	spin_lock_init(&dev->lock);
	fickle_rules_init(&dev->rules);
	fickle_parking_init(&dev->parking);
	return dev;
}

static int bring_up(struct fickle_call *call, struct fickle_device *dev)
{
	int err;

	if (dev->type->has_store) {
		dev->store =
			fickle_store_create(dev->settings[FICKLE_SET_SIZE],
					    dev->settings[FICKLE_SET_UNIT]);
		if (!dev->store)
			return -ENOMEM;
	}
	mutex_lock(&registry_lock);
	err = enrol_locked(call, dev);
	mutex_unlock(&registry_lock);
	if (err)
		return err;

	err = dev->type->publish(dev);
	if (err) {
		WRITE_ONCE(dev->live, false);
		withdraw(dev);
		return fickle_memory_refusal(call, err);
	}

	/* This reference is the registry's; destroying drops it. */
	fickle_device_get(dev);
	mutex_lock(&registry_lock);
	dev->ready = true;
	mutex_unlock(&registry_lock);
	return 0;
}

struct fickle_device *fickle_device_create(struct fickle_call *call,
					   const struct fickle_create *args)
{
	const char *why = bad_name(args->name);
	struct fickle_device *dev;
	int err;

	if (args->type >= ARRAY_SIZE(types) || !types[args->type])
		why = "the type of device is unknown";
	if (why)
		return ERR_PTR(fickle_refuse(call, -EINVAL, why));
	dev = allocate(types[args->type]);
	if (IS_ERR(dev))
		return ERR_PTR(fickle_memory_refusal(call, PTR_ERR(dev)));
	memcpy(dev->name, args->name, sizeof(dev->name));
	dev->owned = args->flags & FICKLE_CREATE_OWNED;

	err = fickle_settings_init(call, dev, &args->settings) ?:
		      bring_up(call, dev);
	if (!err)
		return dev;
	fickle_device_put(dev);
	return ERR_PTR(err);
}

int fickle_device_destroy(struct fickle_device *dev)
{
	bool was_live;

	spin_lock(&dev->lock);
	was_live = dev->live;
	WRITE_ONCE(dev->live, false);
	spin_unlock(&dev->lock);
	if (!was_live)
		return -ENODEV;

	fickle_parking_close(dev);
	dev->type->unpublish(dev);
	withdraw(dev);
	fickle_device_put(dev);
	return 0;
}

void fickle_devices_exit(void)
{
	struct fickle_device *dev;

	while ((dev = fickle_device_next(0))) {
		fickle_device_destroy(dev);
		fickle_device_put(dev);
	}
	xa_destroy(&by_id);
}
