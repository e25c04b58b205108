/* SPDX-License-Identifier: GPL-2.0-only */
/* Faults without a disk: the tracer changes what calls return. */
#ifndef CHECK_POSIX_FAULTS_H
#define CHECK_POSIX_FAULTS_H

#include "check/source.h"

/* Makes the recording's run, with its fault if it has one. */
void posix_run(struct recording *recording);

/* See struct source_ops. */
void posix_list_targets(const struct recording *clean, const struct span *span,
			const struct fault_choice *choice, GArray *targets);
void posix_describe_fault(const struct recording *recording, GString *text);

#endif
