/* SPDX-License-Identifier: GPL-2.0-only */
/* What an audit leaves out: caches, files in memory, and the user's choice. */
#ifndef AUDIT_IGNORED_H
#define AUDIT_IGNORED_H

#include "trace/trace.h"
#include "util/strlist.h"

/* Why what @call does to the file @name is left out, as a constant; or NULL. */
const char *why_ignored(const struct strlist *globs, const char *name,
			const struct call *call);

#endif
