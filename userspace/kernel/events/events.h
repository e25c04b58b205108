/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Workloads for epoll and io_uring, on two streams: s0 is like a socket, and s1 like
 * a pipe. One thread does everything and never blocks, so a kernel gives the same
 * transcript each time: a line for each operation, with all that it returned.
 */
#ifndef KERNEL_EVENTS_EVENTS_H
#define KERNEL_EVENTS_EVENTS_H

#include "kernel/interpreter.h"

extern const struct interpreter epoll_interpreter, uring_interpreter;

#endif
