// SPDX-License-Identifier: GPL-2.0-only
/* Settings: those that several types share, and the checking of all. */
#include <linux/log2.h>
#include <linux/sizes.h>

#include "core/call.h"

static bool whole_blocks(u64 value)
{
	return IS_ALIGNED(value, FICKLE_BLOCK_SIZE);
}

static bool power_of_two(u64 value)
{
	return is_power_of_2(value);
}

static const struct fickle_setting_spec common_settings[] = {
	{
		.key = FICKLE_SET_TRACE_EVENTS,
		.max = FICKLE_MAX_TRACE_EVENTS,
		.why = "the trace is limited to 1048576 events",
	},
};

static const struct fickle_setting_spec character_settings[] = {
	{
		.key = FICKLE_SET_NOWAIT,
		.max = 1,
		.initial = 1,
		.why = "nowait is 0 or 1",
	},
};

static const struct fickle_setting_spec store_settings[] = {
	{
		.key = FICKLE_SET_SIZE,
		.fixed = true,
		.min = FICKLE_BLOCK_SIZE,
		.max = FICKLE_MAX_SIZE,
		.initial = SZ_1G,
		.valid = whole_blocks,
		.why = "the size must be a multiple of 4 KiB, from 4 KiB to the limit of 8 TiB",
	},
	{
		.key = FICKLE_SET_UNIT,
		.fixed = true,
		.min = FICKLE_SECTOR_SIZE,
		.max = FICKLE_BLOCK_SIZE,
		.initial = FICKLE_BLOCK_SIZE,
		.valid = power_of_two,
		.why = "the atomic unit must be 512, 1024, 2048 or 4096 bytes",
	},
	{
		.key = FICKLE_SET_IGNORE_FLUSH,
		.max = 1,
		.why = "ignoring flushes is 0 or 1",
	},
};

static const struct fickle_setting_spec *
search(const struct fickle_setting_spec *specs, size_t count, unsigned int key)
{
	while (count--)
		if (specs[count].key == key)
			return &specs[count];
	return NULL;
}

static const struct fickle_setting_spec *
spec_of(const struct fickle_device_type *type, unsigned int key)
{
	const struct fickle_setting_spec *spec;

	spec = search(common_settings, ARRAY_SIZE(common_settings), key);
	if (!spec && (type->type == FICKLE_STREAM || type->type == FICKLE_FILE))
		spec = search(character_settings,
			      ARRAY_SIZE(character_settings), key);
	if (!spec && type->has_store)
		spec = search(store_settings, ARRAY_SIZE(store_settings), key);
	return spec ?: search(type->settings, type->nr_settings, key);
}

static int check(struct fickle_call *call, struct fickle_device *dev,
		 const struct fickle_settings *next)
{
	unsigned int key;

	for (key = 0; key < FICKLE_NR_SETTINGS; key++) {
		const struct fickle_setting_spec *spec;
		u64 value = next->value[key];

		if (!(next->given & BIT_ULL(key))) {
			if (!value)
				continue;
			return fickle_refuse(call, -EINVAL,
					     "a value is not marked as given");
		}
		spec = spec_of(dev->type, key);
		if (!spec)
			return fickle_refuse(
				call, -EINVAL,
				"this type of device has no such setting");
		if (spec->fixed && dev->ready)
			return fickle_refuse(
				call, -EINVAL,
				"the setting is fixed once the device exists");
		if (value < spec->min || value > spec->max ||
		    (spec->valid && !spec->valid(value)))
			return fickle_refuse(call, -EINVAL, spec->why);
	}
	return 0;
}

static int apply(struct fickle_call *call, struct fickle_device *dev,
		 const struct fickle_settings *next)
{
	const struct fickle_device_type *type = dev->type;
	u32 events = next->value[FICKLE_SET_TRACE_EVENTS];
	struct fickle_event *ring;
	unsigned int key;
	int err;

	err = check(call, dev, next);
	if (err)
		return err;
	ring = fickle_trace_alloc(events);
	if (IS_ERR(ring))
		return fickle_memory_refusal(call, PTR_ERR(ring));

	if (next->value[FICKLE_SET_IGNORE_FLUSH])
		WRITE_ONCE(dev->off_model, true);
	if (next->given & BIT_ULL(FICKLE_SET_TRACE_EVENTS))
		fickle_trace_replace(dev, ring, events);
	for (key = 0; key < FICKLE_NR_SETTINGS; key++)
		if (next->given & BIT_ULL(key))
			WRITE_ONCE(dev->settings[key], next->value[key]);
	if (dev->ready && type->configured)
		type->configured(dev);
	return 0;
}

int fickle_settings_init(struct fickle_call *call, struct fickle_device *dev,
			 const struct fickle_settings *given)
{
	const struct fickle_setting_spec *spec;
	unsigned int key;

	for (key = 0; key < FICKLE_NR_SETTINGS; key++) {
		spec = spec_of(dev->type, key);
		if (spec)
			dev->settings[key] = spec->initial;
	}
	return apply(call, dev, given);
}

void fickle_settings_get(struct fickle_device *dev, struct fickle_settings *all)
{
	unsigned int key;

	all->given = 0;
	for (key = 0; key < FICKLE_NR_SETTINGS; key++) {
		if (spec_of(dev->type, key))
			all->given |= BIT_ULL(key);
		all->value[key] = fickle_setting(dev, key);
	}
}

int fickle_settings_change(struct fickle_call *call, struct fickle_device *dev,
			   const struct fickle_settings *given)
{
	int err;

	if (mutex_lock_killable(&dev->config_lock))
		return -EINTR;
	err = apply(call, dev, given);
	mutex_unlock(&dev->config_lock);
	return err;
}
