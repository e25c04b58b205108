/* SPDX-License-Identifier: GPL-2.0-only */
/* The socket device: what its files share. */
#ifndef FICKLE_SOCKET_H
#define FICKLE_SOCKET_H

#include <linux/net.h>
#include <linux/workqueue.h>
#include <net/sock.h>

#include "observe/stats.h"

/* @sockets is under the lock of the table in attach.c. */
struct fickle_socket_device {
	struct fickle_device dev;
	struct list_head sockets;
	atomic64_t last_connection;
};

/**
 * struct fickle_gap - input that has not arrived yet, or output that is full
 * @socket: whose it is
 * @events: what poll does not report meanwhile
 * @open: it lasts now
 * @met: the program has run into it, so its time is running
 * @timer: ends it
 */
struct fickle_gap {
	struct fickle_socket *socket;
	__poll_t events;
	bool open;
	bool met;
	struct delayed_work timer;
};

/* How much the program may know of the far end's hang-up. */
enum fickle_end {
	FICKLE_END_LATE, /* it comes after the input that rules have not seen */
	FICKLE_END_HIDDEN, /* likewise, and a poll has missed it: this is a gap */
	FICKLE_END_DUE, /* it comes together with that input */
	FICKLE_END_SHOWN, /* it is known, so no input can be late any more */
};

/**
 * struct fickle_socket - an attached socket
 * @sock: the socket; it outlasts each call on it, and the timers
 * @real: its own operations
 * @dev: a reference
 * @ref: held by the table and by each call
 * @by_address: in the table
 * @by_device: in the device's list
 * @rcu: for lookups in the table
 * @lock: protects the rest. It is taken outside @dev->lock.
 * @connection: its number, or 0 before it has one
 * @read: bytes that reads have consumed
 * @written: bytes that writes have taken
 * @shown: queued input that rules have passed, and that cannot be late any more
 * @end: see enum fickle_end
 * @end_timer: shows a hidden hang-up to a program that does not read
 * @in: the gap in its input, or in a listener's connections
 * @out: the gap in its output
 * @pretend: it is reported readable, whatever it has
 * @pretended: a poll has reported that, so the next read or accept ends it
 * @reset: a rule has reset it: input beyond @shown never arrived
 * @detached: no timer may start
 */
struct fickle_socket {
	struct socket *sock;
	const struct proto_ops *real;
	struct fickle_device *dev;
	struct kref ref;
	struct hlist_node by_address;
	struct list_head by_device;
	struct rcu_head rcu;

	spinlock_t lock;
	u64 connection;
	u64 read;
	u64 written;
	size_t shown;
	enum fickle_end end;
	struct delayed_work end_timer;
	struct fickle_gap in;
	struct fickle_gap out;
	bool pretend;
	bool pretended;
	bool reset;
	bool detached;
};

static inline struct fickle_socket_device *
fickle_socket_device(struct fickle_device *dev)
{
	return container_of(dev, struct fickle_socket_device, dev);
}

/* attach.c */

/* The operations that @sock had before it got the module's. */
const struct proto_ops *fickle_real_ops(const struct socket *sock);
/* A reference, or NULL if @sock has no device. Dropping it may sleep. */
struct fickle_socket *fickle_socket_get(const struct socket *sock);
void fickle_socket_put(struct fickle_socket *s);
/* Attaches what @listener has just accepted. Returns a reference, or NULL. */
struct fickle_socket *fickle_socket_adopt(struct fickle_socket *listener,
					  struct socket *sock);
void fickle_sockets_step(struct fickle_device *dev,
			 const struct fickle_step *step);
void fickle_sockets_detach(struct fickle_device *dev);
void fickle_sockets_exit(void);

/* gap.c */

void fickle_gaps_init(struct fickle_socket *s);
/* Ends the gaps and stops the timers, for good. */
void fickle_gaps_exit(struct fickle_socket *s);
void fickle_gap_open(struct fickle_gap *gap);
void fickle_gap_end(struct fickle_gap *gap);
/* Whether a call must respect @gap. The program has then met it. */
bool fickle_gap_meet(struct fickle_gap *gap);
/* Whether the protocol has anything to tell a call, were it not for @gap. */
bool fickle_gap_has_work(struct fickle_gap *gap);
/* Sleeps as a blocking call would, past @gap and until it has work. */
int fickle_gap_wait(struct fickle_gap *gap, long timeout);
/* Input that is really queued. */
size_t fickle_socket_queued(struct fickle_socket *s);
/* Under @s->lock. It never goes back. */
void fickle_socket_advance_end(struct fickle_socket *s, enum fickle_end end);
/* Lets a hang-up come with the input, now or later. */
void fickle_socket_free_end(struct fickle_socket *s);
/* Under @s->lock, after @s->shown has changed. */
void fickle_socket_reschedule_end(struct fickle_socket *s);
/* Wakes those who wait for any of @events that the socket has. */
void fickle_socket_wake(struct fickle_socket *s, __poll_t events);
void fickle_socket_pretend(struct fickle_socket *s);
/* For each read and accept. */
void fickle_socket_stop_pretending(struct fickle_socket *s);
__poll_t fickle_socket_poll(struct file *file, struct socket *sock,
			    poll_table *table);

/* fault.c */

/**
 * struct fickle_socket_call - a call on an attached socket
 * @s: the socket
 * @op: as the trace shows it
 * @action: what a rule does to it, or 0
 * @limit: the most that it may move
 */
struct fickle_socket_call {
	struct fickle_socket *s;
	struct fickle_op op;
	u32 action;
	size_t limit;
};

/* Starts @call, and returns true, if @sock has a device. */
bool fickle_socket_begin(struct fickle_socket_call *call, struct socket *sock,
			 enum fickle_op_type type, size_t length, u32 io);
/* Shows the rules this range of it. Returns 0, or the errno that it fails with. */
int fickle_socket_check(struct fickle_socket_call *call, u64 offset,
			size_t length);
/* Accounts for @call, and returns @result. */
ssize_t fickle_socket_finish(struct fickle_socket_call *call, ssize_t result);
/* Sends the signal that cuts a blocking call short. */
void fickle_socket_interrupt(struct fickle_socket_call *call);
void fickle_socket_reset(struct fickle_socket *s);
u64 fickle_socket_number(struct fickle_socket *s);

/* io.c */

/* Puts the module's functions in place of those that move data. */
void fickle_socket_wrap_io(struct proto_ops *ops);

#endif
