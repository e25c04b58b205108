// SPDX-License-Identifier: GPL-2.0-only
/* Matching, triggering and counting. inject.c decides what is a valid rule. */
#include <linux/math64.h>
#include <linux/siphash.h>

#include "memory.h"
#include "observe/stats.h"
#include "observe/tracepoints.h"

/* @last is the last byte of the range of @spec. */
struct rule {
	struct list_head link;
	u64 last;
	struct fickle_rule spec;
};

static u64 last_byte(const struct fickle_rule *spec)
{
	return spec->length ? spec->offset + spec->length - 1 : U64_MAX;
}

static bool overlaps(u64 offset, u64 length, u64 first, u64 last)
{
	if (!length)
		return !first && last == U64_MAX;
	return offset <= last && offset + length > first;
}

bool fickle_rule_covers(const struct fickle_rule *spec,
			const struct fickle_owner *owner)
{
	return owner->ino == spec->ino &&
	       (!spec->generation || spec->generation == owner->generation) &&
	       overlaps(owner->offset, owner->length, spec->offset,
			last_byte(spec));
}

static bool in_span(struct fickle_device *dev, const struct fickle_rule *spec)
{
	u64 lines = fickle_stat(dev, FICKLE_STAT_MARK_LINES);

	return lines >= spec->from_line &&
	       (!spec->until_line || lines < spec->until_line);
}

static __always_inline bool matches(struct fickle_device *dev,
				    const struct rule *rule,
				    const struct fickle_op *op)
{
	const struct fickle_rule *spec = &rule->spec;

	if (!spec->ino) {
		if (!overlaps(op->offset, op->length, spec->offset, rule->last))
			return false;
	} else if (op->touches) {
		if (!op->touches(op, spec))
			return false;
	} else if (!fickle_rule_covers(spec, &op->owner)) {
		return false;
	}
	return (spec->ops & FICKLE_OP_BIT(op->type)) &&
	       (op->io & spec->io_set) == spec->io_set &&
	       !(op->io & spec->io_clear) &&
	       (!spec->connection || spec->connection == op->connection) &&
	       in_span(dev, spec);
}

/* Would it fire on its next match? Asking changes nothing. */
static bool due(const struct fickle_rule *spec)
{
	const siphash_key_t key = { { spec->seed } };
	u64 match = spec->matches + 1, nth = spec->nth ?: 1, rest;

	if (match < nth || (spec->count && spec->hits >= spec->count))
		return false;
	div64_u64_rem(match - nth, spec->every ?: 1, &rest);
	if (rest)
		return false;
	return !spec->probability ||
	       reciprocal_scale(siphash_1u64(match, &key),
				FICKLE_PROBABILITY_ONE) < spec->probability;
}

static bool parks(const struct fickle_rule *spec)
{
	return spec->action == FICKLE_ACTION_DELAY ||
	       spec->action == FICKLE_ACTION_HOLD;
}

static bool would_park(struct fickle_device *dev, const struct fickle_op *op)
{
	struct rule *rule;

	if (!(dev->rules.parking_ops & FICKLE_OP_BIT(op->type)))
		return false;
	list_for_each_entry(rule, &dev->rules.list, link)
		if (matches(dev, rule, op) && due(&rule->spec))
			return parks(&rule->spec);
	return false;
}

static int count_and_fire(struct fickle_device *dev, struct fickle_op *op,
			  struct fickle_fault *fault)
{
	struct rule *rule;
	int fired = 0;

	list_for_each_entry(rule, &dev->rules.list, link) {
		struct fickle_rule *spec = &rule->spec;

		if (!matches(dev, rule, op))
			continue;
		if (!fired && due(spec)) {
			fired = 1;
			spec->hits++;
			op->rule = spec->id;
			*fault = (struct fickle_fault){
				.action = spec->action,
				.error = spec->error,
				.keep = spec->keep,
				.drop = spec->drop,
				.offset = spec->offset,
				.bytes = spec->bytes,
				.time_ns = spec->time_ns,
				.seed = spec->seed,
			};
		}
		spec->matches++;
	}
	return fired;
}

int fickle_rules_search(struct fickle_device *dev, struct fickle_op *op,
			bool can_park, struct fickle_fault *fault)
{
	int ret;

	spin_lock(&dev->lock);
	if (!can_park && would_park(dev, op))
		ret = -EAGAIN;
	else
		ret = count_and_fire(dev, op, fault);
	spin_unlock(&dev->lock);
	if (ret > 0) {
		trace_fickle_fault(dev, op, fault);
		fickle_stat_add(dev, FICKLE_STAT_HITS, 1);
	}
	return ret;
}

/* Recomputes what lets most operations skip the list, and unlocks. */
static void summarise_and_unlock(struct fickle_device *dev)
	__releases(&dev->lock)
{
	struct fickle_rules *rules = &dev->rules;
	u32 ops = 0, parking_ops = 0, file_ops = 0, count = 0;
	u64 first = U64_MAX, last = 0;
	struct rule *rule;

	list_for_each_entry(rule, &rules->list, link) {
		const struct fickle_rule *spec = &rule->spec;

		count++;
		ops |= spec->ops;
		if (parks(spec))
			parking_ops |= spec->ops;
		/* A file's range says nothing about where it is on the disk. */
		if (spec->ino) {
			file_ops |= spec->ops;
			continue;
		}
		first = min(first, spec->offset);
		last = max(last, rule->last);
	}
	WRITE_ONCE(rules->first, fickle_zone(first));
	WRITE_ONCE(rules->last, fickle_zone(last));
	WRITE_ONCE(rules->file_ops, file_ops);
	WRITE_ONCE(rules->ops, ops);
	WRITE_ONCE(rules->parking_ops, parking_ops);
	atomic64_set(&dev->stats[FICKLE_STAT_RULES], count);
	spin_unlock(&dev->lock);
	fickle_waits_check(dev);
}

static void rule_free(struct rule *rule)
{
	fickle_free(rule, sizeof(*rule));
}

int fickle_rules_add(struct fickle_device *dev, const struct fickle_rule *spec)
{
	struct fickle_rules *rules = &dev->rules;
	struct rule *rule;
	int id;

	rule = fickle_alloc(sizeof(*rule), FICKLE_GFP);
	if (IS_ERR(rule))
		return PTR_ERR(rule);
	rule->spec = *spec;
	rule->last = last_byte(spec);

	spin_lock(&dev->lock);
	if (fickle_stat(dev, FICKLE_STAT_RULES) >= FICKLE_MAX_RULES ||
	    rules->last_id == INT_MAX) {
		spin_unlock(&dev->lock);
		rule_free(rule);
		return -EDQUOT;
	}
	id = ++rules->last_id;
	rule->spec.id = id;
	list_add_tail(&rule->link, &rules->list);
	summarise_and_unlock(dev);
	return id;
}

int fickle_rules_remove(struct fickle_device *dev, u32 id)
{
	struct rule *rule, *next;
	int count = 0;

	spin_lock(&dev->lock);
	list_for_each_entry_safe(rule, next, &dev->rules.list, link) {
		if (id && rule->spec.id != id)
			continue;
		list_del(&rule->link);
		rule_free(rule);
		count++;
	}
	summarise_and_unlock(dev);
	return count;
}

static struct fickle_rule *first_from(struct fickle_device *dev, u64 id)
{
	struct rule *rule;

	lockdep_assert_held(&dev->lock);
	list_for_each_entry(rule, &dev->rules.list, link)
		if (rule->spec.id >= id)
			return &rule->spec;
	return NULL;
}

int fickle_rule_hits(struct fickle_device *dev, u32 id, u64 *hits)
{
	const struct fickle_rule *spec = first_from(dev, id);

	if (!spec || spec->id != id)
		return -ENOENT;
	*hits = spec->hits;
	return 0;
}

bool fickle_rules_get(struct fickle_device *dev, u64 *cursor, void *item)
{
	const struct fickle_rule *spec;

	spin_lock(&dev->lock);
	spec = first_from(dev, *cursor);
	if (spec) {
		memcpy(item, spec, sizeof(*spec));
		*cursor = spec->id + 1;
	}
	spin_unlock(&dev->lock);
	return spec;
}

void fickle_rules_init(struct fickle_rules *rules)
{
	INIT_LIST_HEAD(&rules->list);
}
