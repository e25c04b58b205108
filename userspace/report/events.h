/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a finding's events to show, when there is no room for all. */
#ifndef REPORT_EVENTS_H
#define REPORT_EVENTS_H

#include "report/report.h"

/* Whether the filesystem sent it to the disk. */
bool event_is_request(const struct report_event *event);
/* Whether the finding says which calls survived. */
bool events_have_call_fates(const struct finding *finding);

/*
 * Returns a new array that is true for at most @room events: those that explain
 * most, and then the latest. Requests that did not fail are chosen last, and
 * only @with_requests.
 */
bool *events_choose(const struct finding *finding, size_t room,
		    bool with_requests, size_t *count);

#endif
