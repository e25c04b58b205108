/* SPDX-License-Identifier: GPL-2.0-only */
/* Descriptors through which a process that the program did not start can act. */
#ifndef LOOP_OUTSIDE_H
#define LOOP_OUTSIDE_H

/*
 * What descriptor @fd of the thread with the folder @thread in the namespace's
 * @proc is, such as "a FIFO", or NULL if no outsider can reach it.
 */
const char *outside_channel(int proc, int thread, int fd);

#endif
