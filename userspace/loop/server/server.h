/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks a server and its client on real sockets. */
#ifndef LOOP_SERVER_SERVER_H
#define LOOP_SERVER_SERVER_H

#include "loop/spec.h"
#include "report/report.h"

/* Adds the results to @report. Returns 0, or an exit status after a message. */
int server_check(const struct loop_spec *spec, struct report *report);

#endif
