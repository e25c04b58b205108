// SPDX-License-Identifier: GPL-2.0-only
/* A call on an attached socket, from the rules to the trace. */
#include <linux/sched/signal.h>

#include "compat.h"
#include "fault/sleep.h"
#include "socket/socket.h"

u64 fickle_socket_number(struct fickle_socket *s)
{
	spin_lock(&s->lock);
	if (!s->connection) {
		s->connection = atomic64_inc_return(
			&fickle_socket_device(s->dev)->last_connection);
		fickle_stat_add(s->dev, FICKLE_STAT_CONNECTIONS, 1);
	}
	spin_unlock(&s->lock);
	return s->connection;
}

/* Would the device's signal make a sleeping call of this thread give EINTR? */
static bool interruptible(struct fickle_device *dev)
{
	int signal = fickle_setting(dev, FICKLE_SET_SIGNAL);
	struct sighand_struct *handlers = current->sighand;
	struct sigaction *action = &handlers->action[signal - 1].sa;
	bool handled;

	spin_lock_irq(&handlers->siglock);
	handled = action->sa_handler != SIG_DFL &&
		  action->sa_handler != SIG_IGN &&
		  !(action->sa_flags & (SA_RESTART | SA_RESETHAND)) &&
		  !sigismember(&current->blocked, signal);
	spin_unlock_irq(&handlers->siglock);
	return handled;
}

bool fickle_socket_begin(struct fickle_socket_call *call, struct socket *sock,
			 enum fickle_op_type type, size_t length, u32 io)
{
	struct fickle_socket *s = fickle_socket_get(sock);
	struct fickle_op *op = &call->op;

	if (!s)
		return false;
	*call = (struct fickle_socket_call){ .s = s, .limit = length };
	op->type = type;
	op->length = length;
	op->thread = task_pid_nr(current);
	op->io = io;
	if (!(io & (FICKLE_IO_NOWAIT | FICKLE_IO_PEEK)) &&
	    interruptible(s->dev))
		op->io |= FICKLE_IO_INTERRUPTIBLE;
	if (type != FICKLE_OP_ACCEPT)
		op->connection = fickle_socket_number(s);

	spin_lock(&s->lock);
	op->offset = type == FICKLE_OP_WRITE ? s->written : s->read;
	spin_unlock(&s->lock);
	return true;
}

void fickle_socket_interrupt(struct fickle_socket_call *call)
{
	struct fickle_device *dev = call->s->dev;

	if (call->op.io & FICKLE_IO_INTERRUPTIBLE)
		send_sig(fickle_setting(dev, FICKLE_SET_SIGNAL), current, 1);
	else
		WRITE_ONCE(dev->off_model, true);
}

/* As if the peer had been closed with input unread, and likewise for the peer. */
static void reset_unix(struct fickle_socket *s)
{
	struct sock *sk = s->sock->sk, *peer = unix_peer_get(sk);

	WRITE_ONCE(sk->sk_err, ECONNRESET);
	if (peer) {
		WRITE_ONCE(peer->sk_err, ECONNRESET);
		sock_put(peer);
	}
	s->real->shutdown(s->sock, SHUT_RDWR);
}

void fickle_socket_reset(struct fickle_socket *s)
{
	struct sock *sk = s->sock->sk;

	spin_lock(&s->lock);
	s->reset = true;
	spin_unlock(&s->lock);
	if (sk->sk_family == PF_UNIX)
		reset_unix(s);
	else
		sk->sk_prot->diag_destroy(sk, ECONNRESET);
}

/* The socket outlives its device. */
static int after_wait(int err)
{
	return err == -ENODEV ? 0 : err;
}

/* A debugger's stop must not end this wait, and take the fault away. */
static int hold_hit(struct fickle_socket_call *call)
{
	const struct fickle_fault hold = { .action = FICKLE_ACTION_HOLD };
	struct fickle_parked parked;

	fickle_parked_init(&parked, &call->op, &hold);
	return fickle_park_sleep(call->s->dev, &parked, TASK_KILLABLE);
}

static int inject_errno(struct fickle_socket_call *call, int error)
{
	struct fickle_socket *s = call->s;
	bool writes = call->op.type == FICKLE_OP_WRITE;

	if (error == EINTR)
		fickle_socket_interrupt(call);
	if (error == EAGAIN && !(call->op.io & FICKLE_IO_NOWAIT))
		WRITE_ONCE(s->dev->off_model, true);
	if (error == EAGAIN || error == ECONNABORTED)
		fickle_gap_open(writes ? &s->out : &s->in);
	return -error;
}

int fickle_socket_check(struct fickle_socket_call *call, u64 offset,
			size_t length)
{
	struct fickle_device *dev = call->s->dev;
	struct fickle_op range = call->op;
	struct fickle_fault fault;
	u64 end;
	int err;

	if (fickle_sleep_again(dev, &call->op, &err))
		return after_wait(err);
	range.offset = offset;
	range.length = length;
	if (!fickle_device_live(dev) ||
	    !fickle_rules_check(dev, &range, true, &fault))
		return 0;
	call->op.rule = range.rule;
	call->action = fault.action;
	if (fickle_fault_parks(&fault))
		return after_wait(fickle_sleep(dev, &call->op, &fault));
	if (fickle_setting(dev, FICKLE_SET_HOLD_HITS)) {
		err = after_wait(hold_hit(call));
		if (err)
			return err;
	}
	if (fault.action == FICKLE_ACTION_ERRNO)
		return inject_errno(call, fault.error);
	if (fault.action == FICKLE_ACTION_WAKE)
		return 0;
	end = max(offset, fault.offset) + min_t(u64, fault.bytes, INT_MAX);
	call->limit = min_t(u64, call->limit, end - call->op.offset);
	return 0;
}

ssize_t fickle_socket_finish(struct fickle_socket_call *call, ssize_t result)
{
	struct fickle_socket *s = call->s;

	fickle_op_done(s->dev, &call->op,
		       result == -ERESTARTSYS ? -EINTR : result);
	if (call->action == FICKLE_ACTION_WAKE)
		fickle_socket_pretend(s);
	fickle_socket_put(s);
	return result;
}
