/* SPDX-License-Identifier: GPL-2.0-only */
/* An option that stands for a number in an ABI struct, and so can be shown too. */
#ifndef DEVICE_FIELD_H
#define DEVICE_FIELD_H

#include "util/json.h"
#include "util/options.h"

enum field_type {
	FIELD_FLAG, /* takes no value */
	FIELD_COUNT,
	FIELD_SIZE,
	FIELD_DURATION,
	FIELD_ERRNO, /* or "none" for 0, unless the option has a minimum */
	FIELD_CHANCE, /* of FICKLE_PROBABILITY_ONE */
	FIELD_SWITCH, /* on or off */
	FIELD_CHOICE, /* an index into the option's choices */
	FIELD_MASK, /* a bit for each choice; "none" as for an errno */
};

/* The context of such an option starts with this. */
struct field {
	enum field_type type;
	size_t offset, size;
	const uint32_t *bits; /* of a mask's choices; NULL: their indexes */
};

#define FIELD_OF(record, member, kind)                                   \
	.type = FIELD_##kind, .offset = offsetof(struct record, member), \
	.size = sizeof(((struct record *)0)->member)

/* Parses @text into @record. Returns NULL, or the cause until the next call. */
const char *field_parse(const struct opt *opt, const char *text, void *record);

uint64_t field_get(const struct opt *opt, const void *record);

/* A new string that field_parse() reads back. */
char *field_format(const struct opt *opt, const void *record);
void field_to_json(const struct opt *opt, const void *record,
		   struct json_object *object);

/* Sets a member named like an option, with underscores for its dashes. */
void json_set_named(struct json_object *object, const char *name,
		    struct json_object *value);

#endif
