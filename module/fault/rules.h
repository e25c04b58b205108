/* SPDX-License-Identifier: GPL-2.0-only */
/* Which operation gets which fault. */
#ifndef FICKLE_RULES_H
#define FICKLE_RULES_H

#include <linux/fickle.h>
#include <linux/list.h>
#include <linux/minmax.h>

#include "core/op.h"

struct fickle_device;

/**
 * struct fickle_rules - a device's rules, under its lock
 * @list: oldest first
 * @last_id: the newest rule's
 * @ops: operations that any rule matches; read without the lock
 * @parking_ops: those that any rule delays or holds; likewise
 * @file_ops: those that any rule for a file matches; likewise
 * @first: no other rule matches an operation that ends below this zone; likewise
 * @last: or one that starts above this one; likewise
 */
struct fickle_rules {
	struct list_head list;
	u32 last_id;
	u32 ops;
	u32 parking_ops;
	u32 file_ops;
	unsigned long first;
	unsigned long last;
};

/* What a rule that fired asks for; the fields are struct fickle_rule's. */
struct fickle_fault {
	u32 action;
	u32 error;
	u32 keep;
	u32 drop;
	u64 offset;
	u64 bytes;
	u64 time_ns;
	u64 seed;
};

static inline bool fickle_fault_parks(const struct fickle_fault *fault)
{
	return fault->action == FICKLE_ACTION_DELAY ||
	       fault->action == FICKLE_ACTION_HOLD;
}

/* Could a rule match one of these FICKLE_OP_BIT()s? */
static inline bool fickle_rules_cover(const struct fickle_rules *rules, u32 ops)
{
	return READ_ONCE(rules->ops) & ops;
}

/* Where a byte is, coarsely enough to be read and written in one access. */
static inline unsigned long fickle_zone(u64 offset)
{
	return min_t(u64, offset / FICKLE_BLOCK_SIZE, ULONG_MAX);
}

static inline bool fickle_rules_for_files(const struct fickle_rules *rules,
					  const struct fickle_op *op)
{
	return READ_ONCE(rules->file_ops) & FICKLE_OP_BIT(op->type);
}

/* Could a rule match an operation of this type, range and owner? */
static inline bool fickle_rules_near(const struct fickle_rules *rules,
				     const struct fickle_op *op)
{
	u64 last = op->offset + op->length - 1;

	if (!fickle_rules_cover(rules, FICKLE_OP_BIT(op->type)))
		return false;
	if (op->owner.ino && fickle_rules_for_files(rules, op))
		return true;
	return !op->length ||
	       (fickle_zone(last) >= READ_ONCE(rules->first) &&
		fickle_zone(op->offset) <= READ_ONCE(rules->last));
}

/* Could a rule delay or hold one of these FICKLE_OP_BIT()s? */
static inline bool fickle_rules_park(const struct fickle_rules *rules, u32 ops)
{
	return READ_ONCE(rules->parking_ops) & ops;
}

/* The slow part of fickle_rules_check(). */
int fickle_rules_search(struct fickle_device *dev, struct fickle_op *op,
			bool can_park, struct fickle_fault *fault);

bool fickle_rule_covers(const struct fickle_rule *rule,
			const struct fickle_owner *owner);

/* The hits of one rule, or -ENOENT. The caller holds dev->lock. */
int fickle_rule_hits(struct fickle_device *dev, u32 id, u64 *hits);

/* Returns the id, -EDQUOT past FICKLE_MAX_RULES, or an error of memory. */
int fickle_rules_add(struct fickle_device *dev, const struct fickle_rule *spec);
int fickle_rules_remove(struct fickle_device *dev, u32 id);
bool fickle_rules_get(struct fickle_device *dev, u64 *cursor, void *item);
void fickle_rules_init(struct fickle_rules *rules);

#endif
