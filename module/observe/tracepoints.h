/* SPDX-License-Identifier: GPL-2.0-only */
/* Events for perf and ftrace. trace.c defines them. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM fickle

#if !defined(FICKLE_TRACEPOINTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define FICKLE_TRACEPOINTS_H

#include <linux/tracepoint.h>

#include "core/device.h"

/* clang-format off */

/* The enums' numbers, which perf cannot look up, in the words of the command. */
#define show_op(type)							\
	__print_symbolic(type, { 0, "read" }, { 1, "write" },		\
			 { 2, "flush" }, { 3, "sync" },			\
			 { 4, "writeback" }, { 5, "fill" },		\
			 { 6, "nop" }, { 7, "accept" })
#define show_action(action)						\
	__print_symbolic(action, { 1, "errno" }, { 2, "short" },	\
			 { 3, "delay" }, { 4, "hold" }, { 5, "cut" },	\
			 { 6, "reset" }, { 7, "wake" })
#define show_keep(keep)							\
	__print_symbolic(keep, { 0, "none" }, { 1, "all" }, { 2, "random" })
#define show_ready(bits)						\
	__print_flags(bits, ",", { FICKLE_READY_IN, "in" },		\
		      { FICKLE_READY_PRI, "pri" },			\
		      { FICKLE_READY_OUT, "out" },			\
		      { FICKLE_READY_ERR, "err" },			\
		      { FICKLE_READY_HUP, "hup" },			\
		      { FICKLE_READY_RDHUP, "rdhup" })

TRACE_EVENT(fickle_fault,
	TP_PROTO(const struct fickle_device *dev, const struct fickle_op *op,
		 const struct fickle_fault *fault),
	TP_ARGS(dev, op, fault),
	TP_STRUCT__entry(
		__array(char, name, FICKLE_NAME_SIZE)
		__field(u64, offset)
		__field(u64, length)
		__field(u32, op)
		__field(u32, rule)
		__field(u32, action)
		__field(u32, error)
	),
	TP_fast_assign(
		memcpy(__entry->name, dev->name, FICKLE_NAME_SIZE);
		__entry->offset = op->offset;
		__entry->length = op->length;
		__entry->op = op->type;
		__entry->rule = op->rule;
		__entry->action = fault->action;
		__entry->error = fault->error;
	),
	TP_printk("%s %s offset=%llu length=%llu rule=%u action=%s errno=%u",
		  __entry->name, show_op(__entry->op), __entry->offset,
		  __entry->length, __entry->rule, show_action(__entry->action),
		  __entry->error)
);

TRACE_EVENT(fickle_flush,
	TP_PROTO(const struct fickle_device *dev, int result),
	TP_ARGS(dev, result),
	TP_STRUCT__entry(
		__array(char, name, FICKLE_NAME_SIZE)
		__field(int, result)
	),
	TP_fast_assign(
		memcpy(__entry->name, dev->name, FICKLE_NAME_SIZE);
		__entry->result = result;
	),
	TP_printk("%s result=%d", __entry->name, __entry->result)
);

TRACE_EVENT(fickle_cut,
	TP_PROTO(const struct fickle_device *dev, u32 keep, u64 cached),
	TP_ARGS(dev, keep, cached),
	TP_STRUCT__entry(
		__array(char, name, FICKLE_NAME_SIZE)
		__field(u64, cached)
		__field(u32, keep)
	),
	TP_fast_assign(
		memcpy(__entry->name, dev->name, FICKLE_NAME_SIZE);
		__entry->cached = cached;
		__entry->keep = keep;
	),
	TP_printk("%s cached=%llu keep=%s", __entry->name, __entry->cached,
		  show_keep(__entry->keep))
);

TRACE_EVENT(fickle_wake,
	TP_PROTO(const struct fickle_device *dev, u32 ready, bool lost),
	TP_ARGS(dev, ready, lost),
	TP_STRUCT__entry(
		__array(char, name, FICKLE_NAME_SIZE)
		__field(u32, ready)
		__field(bool, lost)
	),
	TP_fast_assign(
		memcpy(__entry->name, dev->name, FICKLE_NAME_SIZE);
		__entry->ready = ready;
		__entry->lost = lost;
	),
	TP_printk("%s ready=%s lost=%d", __entry->name,
		  show_ready(__entry->ready), __entry->lost)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH observe
#define TRACE_INCLUDE_FILE tracepoints
#include <trace/define_trace.h>
