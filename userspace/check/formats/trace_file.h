/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace in an archive. */
#ifndef CHECK_FORMATS_TRACE_FILE_H
#define CHECK_FORMATS_TRACE_FILE_H

#include "check/formats/archive.h"
#include "trace/trace.h"

void trace_put(struct archive_writer *writer, const struct trace *trace);

/* Starts @trace, which stays empty if there is none. False if it is damaged. */
bool trace_get(const struct archive *archive, struct trace *trace);

#endif
