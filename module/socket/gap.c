// SPDX-License-Identifier: GPL-2.0-only
/* What an attached socket hides from its program, and when that ends. */
#include <linux/sched/signal.h>
#include <net/tcp.h>

#include "compat.h"
#include "observe/tracepoints.h"
#include "socket/socket.h"

#define INPUT (EPOLLIN | EPOLLRDNORM)
#define OUTPUT (EPOLLOUT | EPOLLWRNORM | EPOLLWRBAND)
#define END (EPOLLRDHUP | EPOLLHUP)

/* How long something stays hidden from a program that does not come to look. */
#define UNMET_JIFFIES (HZ / 4)

size_t fickle_socket_queued(struct fickle_socket *s)
{
	struct sock *sk = s->sock->sk;

	if (READ_ONCE(sk->sk_state) == TCP_LISTEN)
		return 0;
	return max_t(long, 0,
		     sk->sk_family == PF_UNIX ? unix_inq_len(sk) : tcp_inq(sk));
}

static bool input_has_ended(struct fickle_socket *s)
{
	return READ_ONCE(s->sock->sk->sk_shutdown) & RCV_SHUTDOWN;
}

/* It also asks the protocol for a wake-up once a full socket has room. */
static __poll_t real_events(struct fickle_socket *s)
{
	return s->real->poll(s->sock->file, s->sock, NULL);
}

static void announce(struct fickle_socket *s, __poll_t events)
{
	struct socket_wq *wq = &s->sock->wq;
	struct fickle_op op = {
		.type = FICKLE_OP_WAKE,
		.detail = (__force u32)events & FICKLE_READY_ALL,
		.connection = READ_ONCE(s->connection),
	};

	trace_fickle_wake(s->dev, op.detail, false);
	fickle_trace_add(s->dev, &op, 0);
	__wake_up(&wq->wait, TASK_INTERRUPTIBLE, 0, poll_to_key(events));
	kill_fasync(&wq->fasync_list, SIGIO,
		    events & ~OUTPUT ? POLL_IN : POLL_OUT);
}

/* Without a key, a wake-up makes pollers look again, and tells them nothing. */
static void make_pollers_look(struct fickle_socket *s)
{
	wake_up_interruptible_all(&s->sock->wq.wait);
}

void fickle_socket_wake(struct fickle_socket *s, __poll_t events)
{
	/* io_uring believes a key, so the key must be true. */
	events &= real_events(s);
	if (events)
		announce(s, events);
}

void fickle_socket_pretend(struct fickle_socket *s)
{
	/* A blocking read after it could sleep for ever. */
	if (!(s->sock->file->f_flags & O_NONBLOCK)) {
		make_pollers_look(s);
		return;
	}
	spin_lock(&s->lock);
	s->pretend = true;
	s->pretended = false;
	spin_unlock(&s->lock);
	announce(s, INPUT);
}

/* A loop that reads until EAGAIN must not use it up without having been told. */
void fickle_socket_stop_pretending(struct fickle_socket *s)
{
	spin_lock(&s->lock);
	if (s->pretended)
		s->pretend = false;
	spin_unlock(&s->lock);
}

static void start_timer(struct fickle_socket *s, struct delayed_work *timer,
			unsigned long delay)
{
	lockdep_assert_held(&s->lock);
	if (!s->detached)
		mod_delayed_work(system_highpri_wq, timer, delay);
}

static unsigned long gap_jiffies(struct fickle_socket *s)
{
	u64 time_ns = fickle_setting(s->dev, FICKLE_SET_GAP);

	return usecs_to_jiffies(DIV_ROUND_UP_ULL(time_ns, NSEC_PER_USEC));
}

/*
 * A gap's time starts when the program meets it, so that a slow machine sees the
 * same calls fail as a fast one. Pollers are made to meet it at once.
 */
void fickle_gap_open(struct fickle_gap *gap)
{
	struct fickle_socket *s = gap->socket;

	spin_lock(&s->lock);
	if (!gap->open && !s->detached) {
		gap->open = true;
		gap->met = false;
		fickle_stat_add(s->dev, FICKLE_STAT_GAPS, 1);
		start_timer(s, &gap->timer, gap_jiffies(s) + UNMET_JIFFIES);
	}
	spin_unlock(&s->lock);
	make_pollers_look(s);
}

void fickle_gap_end(struct fickle_gap *gap)
{
	struct fickle_socket *s = gap->socket;
	bool was_open;

	spin_lock(&s->lock);
	was_open = gap->open;
	gap->open = false;
	spin_unlock(&s->lock);
	if (!was_open)
		return;
	/* Pollers ask again about a hang-up: it may be hidden still. */
	fickle_socket_wake(s, gap->events);
	if (input_has_ended(s) || !(real_events(s) & gap->events))
		make_pollers_look(s);
	fickle_stat_add(s->dev, FICKLE_STAT_GAPS, -1);
}

static void gap_expired(struct work_struct *work)
{
	fickle_gap_end(container_of(work, struct fickle_gap, timer.work));
}

/* A real error, and the end of the output, are never late. */
static bool meet(struct fickle_gap *gap, bool looks)
{
	struct fickle_socket *s = gap->socket;
	struct sock *sk = s->sock->sk;

	if (!gap->open || s->reset || READ_ONCE(sk->sk_err))
		return false;
	if (gap == &s->out && (READ_ONCE(sk->sk_shutdown) & SEND_SHUTDOWN))
		return false;
	if (looks && !gap->met) {
		gap->met = true;
		start_timer(s, &gap->timer, gap_jiffies(s));
	}
	return true;
}

bool fickle_gap_meet(struct fickle_gap *gap)
{
	bool open;

	spin_lock(&gap->socket->lock);
	open = meet(gap, true);
	spin_unlock(&gap->socket->lock);
	return open;
}

bool fickle_gap_has_work(struct fickle_gap *gap)
{
	struct fickle_socket *s = gap->socket;

	return gap == &s->out || fickle_socket_queued(s) ||
	       (real_events(s) & (INPUT | END | EPOLLERR));
}

int fickle_gap_wait(struct fickle_gap *gap, long timeout)
{
	wait_queue_head_t *queue = &gap->socket->sock->wq.wait;
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	int err = 0;

	add_wait_queue(queue, &wait);
	/* Pairs with the barrier in the protocol's skwq_has_sleeper(). */
	smp_mb();
	while (!err && (fickle_gap_meet(gap) || !fickle_gap_has_work(gap))) {
		if (!timeout)
			err = -EAGAIN;
		else if (signal_pending(current))
			err = sock_intr_errno(timeout);
		else
			timeout =
				wait_woken(&wait, TASK_INTERRUPTIBLE, timeout);
	}
	remove_wait_queue(queue, &wait);
	return err;
}

void fickle_socket_advance_end(struct fickle_socket *s, enum fickle_end end)
{
	lockdep_assert_held(&s->lock);
	if (end <= s->end)
		return;
	if (end == FICKLE_END_HIDDEN)
		fickle_stat_add(s->dev, FICKLE_STAT_GAPS, 1);
	if (s->end == FICKLE_END_HIDDEN) {
		fickle_stat_add(s->dev, FICKLE_STAT_GAPS, -1);
		/* Polls hold this lock, so the wake-up is left to the timer. */
		start_timer(s, &s->end_timer, 0);
	}
	s->end = end;
}

void fickle_socket_free_end(struct fickle_socket *s)
{
	spin_lock(&s->lock);
	fickle_socket_advance_end(s, FICKLE_END_DUE);
	spin_unlock(&s->lock);
}

static void end_expired(struct work_struct *work)
{
	struct fickle_socket *s =
		container_of(work, struct fickle_socket, end_timer.work);

	fickle_socket_free_end(s);
	make_pollers_look(s);
}

void fickle_socket_reschedule_end(struct fickle_socket *s)
{
	if (s->end == FICKLE_END_HIDDEN)
		start_timer(s, &s->end_timer,
			    fickle_socket_queued(s) > s->shown ? UNMET_JIFFIES :
								 0);
}

/*
 * Once a program knows of the hang-up, all the input has arrived, and no read may
 * be short. So the hang-up waits behind input that the rules have not seen.
 */
static bool hides_end(struct fickle_socket *s, __poll_t events)
{
	if (!(events & END) || !input_has_ended(s))
		return false;
	if (s->end >= FICKLE_END_DUE || s->reset ||
	    READ_ONCE(s->sock->sk->sk_err) ||
	    fickle_socket_queued(s) <= s->shown) {
		fickle_socket_advance_end(s, FICKLE_END_SHOWN);
		return false;
	}
	if (s->end == FICKLE_END_LATE) {
		fickle_socket_advance_end(s, FICKLE_END_HIDDEN);
		fickle_socket_reschedule_end(s);
	}
	return true;
}

static __poll_t visible(struct fickle_socket *s, __poll_t events,
			__poll_t asked)
{
	if (meet(&s->in, asked & INPUT)) {
		events &= ~END;
		if (s->shown < READ_ONCE(s->sock->sk->sk_rcvlowat))
			events &= ~INPUT;
	} else if (hides_end(s, events & (asked | EPOLLHUP))) {
		events &= ~END;
	}
	if (meet(&s->out, asked & OUTPUT))
		events &= ~OUTPUT;
	if (!s->pretend)
		return events;
	s->pretended |= !!(asked & INPUT);
	return events | INPUT;
}

__poll_t fickle_socket_poll(struct file *file, struct socket *sock,
			    poll_table *table)
{
	__poll_t events = fickle_real_ops(sock)->poll(file, sock, table);
	__poll_t asked = poll_requested_events(table);
	struct fickle_socket *s = fickle_socket_get(sock);
	struct fickle_op op = { .type = FICKLE_OP_POLL };

	if (!s)
		return events;
	spin_lock(&s->lock);
	events = visible(s, events, asked);
	op.connection = s->connection;
	spin_unlock(&s->lock);
	op.detail = (__force u32)asked & FICKLE_READY_ALL;
	fickle_trace_add(s->dev, &op, (__force u32)events & FICKLE_READY_ALL);
	fickle_stat_add(s->dev, FICKLE_STAT_POLLS, 1);
	fickle_socket_put(s);
	return events;
}

static void gap_init(struct fickle_gap *gap, struct fickle_socket *s,
		     __poll_t events)
{
	gap->socket = s;
	gap->events = events;
	INIT_DELAYED_WORK(&gap->timer, gap_expired);
}

void fickle_gaps_init(struct fickle_socket *s)
{
	gap_init(&s->in, s, INPUT);
	gap_init(&s->out, s, OUTPUT);
	INIT_DELAYED_WORK(&s->end_timer, end_expired);
}

void fickle_gaps_exit(struct fickle_socket *s)
{
	spin_lock(&s->lock);
	s->detached = true;
	fickle_socket_advance_end(s, FICKLE_END_SHOWN);
	spin_unlock(&s->lock);
	cancel_delayed_work_sync(&s->in.timer);
	cancel_delayed_work_sync(&s->out.timer);
	cancel_delayed_work_sync(&s->end_timer);
	fickle_gap_end(&s->in);
	fickle_gap_end(&s->out);
	make_pollers_look(s);
}
