// SPDX-License-Identifier: GPL-2.0-only
/* A stream's trace, in words. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/names.h"
#include "loop/run.h"
#include "util/text.h"
#include "util/units.h"

static struct formatted format_mask(uint64_t mask)
{
	char *phrase = mask_phrase(mask, ready_names, ready_bits);
	struct formatted words;

	for (char *letter = phrase; *letter && mask; letter++)
		*letter = *letter == ',' ? '|' : toupper(*letter);
	snprintf(words.text, sizeof(words.text), "%s", phrase);
	free(phrase);
	return words;
}

static void add_call(struct finding *finding, const struct fickle_event *event)
{
	bool reads = event->op == FICKLE_OP_READ;
	const char *name = reads ? "read" : "write";
	bool short_write = !reads && (uint64_t)event->result < event->length;

	if (event->result < 0)
		finding_add_event(finding, EVENT_CALL,
				  event->result == -EAGAIN ? FATE_NONE :
							     FATE_FAILED,
				  "%s(%llu) = %s", name, event->length,
				  format_errno((int)-event->result).text);
	else
		finding_add_event(finding, EVENT_CALL, FATE_NONE,
				  "%s(%llu) = %lld%s", name, event->length,
				  event->result,
				  short_write	 ? ", short" :
				  !event->result ? ", the end" :
						   "");
}

static void add_step(struct finding *finding, const struct fickle_event *event)
{
	struct formatted ready = format_mask(event->result);
	const char *end = NULL;

	if (event->detail & FICKLE_STEP_CLOSE)
		end = "hangs up";
	else if (event->detail & FICKLE_STEP_END)
		end = "ends the input";
	if (event->length)
		finding_add_event(
			finding, EVENT_INPUT, FATE_NONE,
			"the far end sends %llu byte%s%s%s; ready: %s",
			event->length, plural(event->length),
			end ? " and " : "", end ?: "", ready.text);
	else
		finding_add_event(finding, EVENT_INPUT, FATE_NONE,
				  "the far end %s; ready: %s", end ?: "signals",
				  ready.text);
}

static void add_event(struct finding *finding, const struct fickle_event *event)
{
	switch (event->op) {
	case FICKLE_OP_READ:
	case FICKLE_OP_WRITE:
		add_call(finding, event);
		break;
	case FICKLE_OP_STEP:
		add_step(finding, event);
		break;
	case FICKLE_OP_DRAIN:
		finding_add_event(finding, EVENT_INPUT, FATE_NONE,
				  "the far end takes %lld byte%s",
				  event->result, plural(event->result));
		break;
	case FICKLE_OP_POLL:
		finding_add_event(
			finding, EVENT_POLL, FATE_NONE,
			"asks for %s; ready: %s",
			format_mask(event->detail &
				    ~(FICKLE_READY_ERR | FICKLE_READY_HUP))
				.text,
			format_mask(event->result).text);
		break;
	case FICKLE_OP_WAKE:
		finding_add_event(finding, EVENT_WAKE, FATE_NONE, "for %s",
				  format_mask(event->detail).text);
		break;
	default:
		break;
	}
}

void loop_add_events(struct finding *finding, const struct fickle_event *events,
		     size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_event(finding, &events[i]);
	if (count)
		finding->events_total += events[0].seq - 1;
}
