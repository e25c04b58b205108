/* SPDX-License-Identifier: GPL-2.0-only */
/* What all devices share, and what each type supplies. */
#ifndef FICKLE_DEVICE_H
#define FICKLE_DEVICE_H

#include <linux/atomic.h>
#include <linux/fickle.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/stringify.h>

#include "fault/park.h"
#include "fault/rules.h"
#include "observe/trace.h"

#define FICKLE_LIMIT_WHY(limit, things) \
	"the limit of " __stringify(limit) " " things " is reached"
#define FICKLE_TIME_WHY "the time is above the limit of 240 s"
#define FICKLE_TRANSFER_WHY "the length is above the limit of 1 GiB"
#define FICKLE_KEEP_WHY "the choice of what to keep is unknown"

struct fickle_call;
struct fickle_store;
struct file;
struct iov_iter;

/**
 * struct fickle_setting_spec - one row of a table of settings
 * @key: enum fickle_setting
 * @fixed: it can be given only at creation
 * @min: the lowest value
 * @max: the highest
 * @initial: the default
 * @valid: optional further test of a value
 * @why: the refusal of a bad value
 */
struct fickle_setting_spec {
	u8 key;
	bool fixed;
	u64 min;
	u64 max;
	u64 initial;
	bool (*valid)(u64 value);
	const char *why;
};

/**
 * struct fickle_device_type - a stream, a file, a disk or a socket device
 * @type: enum fickle_type
 * @name: for names that the module chooses
 * @size: of the struct that starts with struct fickle_device
 * @overhead: memory that the kernel spends on publishing one, for the limit
 * @has_store: it has the store's settings, and @dev->store is made for it
 * @settings: those beyond the common ones and the store's
 * @nr_settings: how many
 * @rule_ops: FICKLE_OP_BIT()s that its rules can match
 * @rule_io: FICKLE_IO_* that its operations can have
 * @lazy_stats: a bit for each statistic that can change without its noticing
 * @publish: sets the device up and adds its nodes; undoes its work on failure
 * @unpublish: removes the nodes and fails sleeping and later I/O. The device is
 *	already dead, and nothing is parked.
 * @check_rule: optional; refuses an action that it cannot perform
 * @check_errno: optional; refuses an errno that it cannot return to an operation
 *	of which only the FICKLE_IO_* in @io are known
 * @configured: optional; told, under @dev->config_lock, that FICKLE_CMD_SET has
 *	stored new settings
 * @refresh: optional; brings lazily kept statistics up to date. May sleep.
 * @step: stream, socket: handles FICKLE_CMD_STEP
 * @cut: with a store: cuts the power, or returns -EALREADY
 * @restore: with a store: restores it
 * @usable: optional; fails a data command before the rules can count it
 * @failed: optional; told of a data command that a fault kept from @perform
 * @perform: character devices: does the read, write or sync of a data command.
 *	The caller has applied the rules for @op itself, and accounts for it.
 *	It never waits for the far end, and @iter may be a bvec in any task.
 */
struct fickle_device_type {
	u32 type;
	const char *name;
	size_t size;
	size_t overhead;
	bool has_store;
	const struct fickle_setting_spec *settings;
	unsigned int nr_settings;
	u32 rule_ops;
	u32 rule_io;
	u64 lazy_stats;

	int (*publish)(struct fickle_device *dev);
	void (*unpublish)(struct fickle_device *dev);
	int (*check_rule)(struct fickle_call *call,
			  const struct fickle_rule *rule);
	int (*check_errno)(struct fickle_call *call, u32 error, u32 io);
	void (*configured)(struct fickle_device *dev);
	void (*refresh)(struct fickle_device *dev);
	int (*step)(struct fickle_call *call);
	int (*cut)(struct fickle_device *dev, u32 keep, u64 seed);
	int (*restore)(struct fickle_call *call);
	int (*usable)(struct file *file);
	void (*failed)(struct file *file, const struct fickle_op *op, int err);
	ssize_t (*perform)(struct file *file, struct fickle_op *op,
			   struct iov_iter *iter);
};

/**
 * struct fickle_device - the start of every device
 * @type: its type
 * @ref: held by the registry, each open, and each command in progress
 * @id: never reused
 * @devt: of its node; set by @type->publish
 * @name: fixed
 * @name_link: in the registry's table of names
 * @ready: @type->publish has succeeded
 * @owned: it dies with an owner descriptor
 * @live: not yet destroyed; changes under @lock
 * @off_model: see FICKLE_STATE_OFF_MODEL; only ever set
 * @store: the media and cache of a file or disk
 * @config_lock: serialises FICKLE_CMD_SET
 * @settings: read with fickle_setting()
 * @stats: changed with fickle_stat_add() and fickle_stat_set()
 * @watched: a bit for each statistic that a wait may be parked on
 * @lazy_waits: waits on @type->lazy_stats; each counts before it calls refresh
 * @lock: protects @rules, @parking and @trace. It is the innermost lock, and
 *	never taken in an interrupt.
 * @rules: see rules.h
 * @parking: see park.h
 * @trace: see trace.h
 */
struct fickle_device {
	const struct fickle_device_type *type;
	struct kref ref;
	u32 id;
	dev_t devt;
	char name[FICKLE_NAME_SIZE];
	struct hlist_node name_link;
	bool ready;
	bool owned;
	bool live;
	bool off_model;
	struct fickle_store *store;

	struct mutex config_lock;
	u64 settings[FICKLE_NR_SETTINGS];
	atomic64_t stats[FICKLE_NR_STATS];
	DECLARE_BITMAP(watched, FICKLE_NR_STATS);
	atomic_t lazy_waits;

	spinlock_t lock;
	struct fickle_rules rules;
	struct fickle_parking parking;
	struct fickle_trace trace;
};

extern const struct fickle_device_type fickle_stream_type;
extern const struct fickle_device_type fickle_file_type;
extern const struct fickle_device_type fickle_disk_type;
extern const struct fickle_device_type fickle_socket_type;

static inline struct fickle_device *fickle_device_get(struct fickle_device *dev)
{
	kref_get(&dev->ref);
	return dev;
}

/* May sleep. */
void fickle_device_put(struct fickle_device *dev);

/* These return a reference to a live device, or NULL. */
struct fickle_device *fickle_device_by_id(u32 id);
struct fickle_device *fickle_device_by_name(const char *name);
struct fickle_device *fickle_device_next(u64 id);

/* Returns a reference, or an error pointer. */
struct fickle_device *fickle_device_create(struct fickle_call *call,
					   const struct fickle_create *args);
int fickle_device_destroy(struct fickle_device *dev);
void fickle_devices_exit(void);

static inline bool fickle_device_live(const struct fickle_device *dev)
{
	return READ_ONCE(dev->live);
}

static inline u64 fickle_setting(const struct fickle_device *dev,
				 enum fickle_setting key)
{
	return READ_ONCE(dev->settings[key]);
}

/*
 * Shows @op to the rules; call it once for each operation. Returns 1 and fills
 * @fault if one fires, and 0 if none does. Without @can_park, a delay or hold
 * that is due gives -EAGAIN and nothing is counted. Does not sleep.
 */
static inline int fickle_rules_check(struct fickle_device *dev,
				     struct fickle_op *op, bool can_park,
				     struct fickle_fault *fault)
{
	if (!fickle_rules_near(&dev->rules, op))
		return 0;
	return fickle_rules_search(dev, op, can_park, fault);
}

int fickle_settings_init(struct fickle_call *call, struct fickle_device *dev,
			 const struct fickle_settings *given);
int fickle_settings_change(struct fickle_call *call, struct fickle_device *dev,
			   const struct fickle_settings *given);
void fickle_settings_get(struct fickle_device *dev,
			 struct fickle_settings *all);

#endif
