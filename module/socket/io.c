// SPDX-License-Identifier: GPL-2.0-only
/* Reads, writes and accepts on an attached socket. */
#include <asm/ioctls.h>
#include <linux/fs.h>
#include <linux/splice.h>
#include <linux/uio.h>
#include <net/tcp_states.h>

#include "compat.h"
#include "socket/socket.h"

static u32 io_of(int flags)
{
	return (flags & MSG_DONTWAIT ? FICKLE_IO_NOWAIT : 0) |
	       (flags & MSG_PEEK ? FICKLE_IO_PEEK : 0);
}

static u32 io_of_file(const struct socket *sock)
{
	return sock->file->f_flags & O_NONBLOCK ? FICKLE_IO_NOWAIT : 0;
}

static bool may_block(const struct fickle_socket_call *call)
{
	return !(call->op.io & FICKLE_IO_NOWAIT);
}

/* Rules leave alone a call that fails, or waits, for lack of a connection. */
static bool has_connected(const struct socket *sock)
{
	int state = READ_ONCE(sock->sk->sk_state);

	if (state == TCP_CLOSE)
		return READ_ONCE(sock->sk->sk_shutdown);
	return state != TCP_LISTEN;
}

static void set_shown(struct fickle_socket *s, size_t shown)
{
	spin_lock(&s->lock);
	s->shown = max(s->shown, shown);
	fickle_socket_reschedule_end(s);
	spin_unlock(&s->lock);
}

/*
 * Lets new input arrive as the rules allow, but no less than @least. Returns an
 * errno, or 0 with @call->limit lowered to the input that the program may see.
 */
static int admit_input(struct fickle_socket_call *call, size_t least)
{
	struct fickle_socket *s = call->s;
	size_t shown = READ_ONCE(s->shown);
	/* In this order, or input could come after the count and yet be read. */
	bool idle = !may_block(call) && !fickle_gap_has_work(&s->in);
	size_t there = idle ? 0 : min(call->limit, fickle_socket_queued(s));
	bool at_end = !there && !idle &&
		      (READ_ONCE(s->sock->sk->sk_shutdown) & RCV_SHUTDOWN);
	int err;

	fickle_socket_stop_pretending(s);
	if (READ_ONCE(s->reset) || fickle_gap_meet(&s->in)) {
		/* A blocking call has waited: this gap is another thread's. */
		if (READ_ONCE(s->reset) || shown >= least || !may_block(call))
			call->limit = min(call->limit, shown);
		return 0;
	}
	if (READ_ONCE(s->end) == FICKLE_END_SHOWN)
		return 0;
	/* What arrives from now on waits for the next call, and for the rules. */
	if (there || idle)
		call->limit = may_block(call) ? max(there, least) : there;
	if (there <= shown && !at_end)
		return 0;

	err = fickle_socket_check(call, call->op.offset + shown,
				  at_end ? 1 : there - shown);
	/* After EAGAIN all that is on its way arrives at once, the hang-up too. */
	if (err == -EAGAIN)
		fickle_socket_free_end(s);
	if (err && shown && (err == -EAGAIN || err == -EINTR)) {
		call->limit = shown;
		if (err == -EINTR)
			fickle_gap_open(&s->in);
		return 0;
	}
	if (err)
		return err;
	if (call->action == FICKLE_ACTION_SHORT)
		call->limit = max(call->limit, least);
	set_shown(s, min(call->limit, there));
	if (call->action == FICKLE_ACTION_RESET) {
		call->limit = min(call->limit, there);
		fickle_socket_reset(s);
	} else if (call->limit < there) {
		fickle_gap_open(&s->in);
	}
	return 0;
}

/* Returns 1 if the protocol's read is to follow, and otherwise the result. */
static int before_read(struct fickle_socket_call *call, bool wait_all)
{
	struct fickle_socket *s = call->s;
	struct sock *sk = s->sock->sk;
	size_t least = sock_rcvlowat(sk, wait_all && may_block(call),
				     min_t(size_t, call->limit, INT_MAX));
	int err = 0;

	if (may_block(call) && READ_ONCE(s->shown) < least)
		err = fickle_gap_wait(&s->in, sock_rcvtimeo(sk, false));
	err = err ?: admit_input(call, least);
	if (err || call->limit)
		return err ?: 1;
	return READ_ONCE(s->reset) ? sock_error(sk) : -EAGAIN;
}

static ssize_t after_read(struct fickle_socket_call *call, ssize_t result)
{
	struct fickle_socket *s = call->s;

	spin_lock(&s->lock);
	if (!result) {
		fickle_socket_advance_end(s, FICKLE_END_SHOWN);
	} else if (result > 0 && (call->op.io & FICKLE_IO_PEEK)) {
		s->shown = max_t(size_t, s->shown, result);
	} else if (result > 0) {
		s->read += result;
		s->shown -= min_t(size_t, s->shown, result);
	}
	fickle_socket_reschedule_end(s);
	spin_unlock(&s->lock);
	if (call->op.io & FICKLE_IO_PEEK)
		fickle_stat_add(s->dev, FICKLE_STAT_PEEKS, 1);
	else if (!result)
		fickle_stat_add(s->dev, FICKLE_STAT_END_READS, 1);
	return fickle_socket_finish(call, result);
}

/* Returns what iov_iter_reexpand() must add to the count afterwards. */
static size_t shorten(struct msghdr *msg, size_t limit)
{
	size_t whole = msg_data_left(msg);

	iov_iter_truncate(&msg->msg_iter, limit);
	return whole - msg_data_left(msg);
}

static int wrapped_recvmsg(struct socket *sock, struct msghdr *msg, size_t size,
			   int flags)
{
	const struct proto_ops *real = fickle_real_ops(sock);
	struct fickle_socket_call call;
	size_t rest;
	int ret;

	if (!size || (flags & (MSG_OOB | MSG_ERRQUEUE)) ||
	    ((flags & MSG_PEEK) && READ_ONCE(sock->sk->sk_peek_off) >= 0) ||
	    !has_connected(sock) ||
	    !fickle_socket_begin(&call, sock, FICKLE_OP_READ, size,
				 io_of(flags)))
		return real->recvmsg(sock, msg, size, flags);
	ret = before_read(&call, flags & MSG_WAITALL);
	if (ret > 0) {
		rest = shorten(msg, call.limit);
		ret = real->recvmsg(sock, msg, call.limit, flags);
		iov_iter_reexpand(&msg->msg_iter, msg_data_left(msg) + rest);
	}
	return after_read(&call, ret);
}

static ssize_t wrapped_splice_read(struct socket *sock, loff_t *position,
				   struct pipe_inode_info *pipe, size_t size,
				   unsigned int flags)
{
	const struct proto_ops *real = fickle_real_ops(sock);
	struct fickle_socket_call call;
	u32 io = io_of_file(sock);
	ssize_t ret;

	/* TCP does not take this flag to be about the socket. */
	if (real->family == PF_UNIX && (flags & SPLICE_F_NONBLOCK))
		io = FICKLE_IO_NOWAIT;
	if (!size || !has_connected(sock) ||
	    !fickle_socket_begin(&call, sock, FICKLE_OP_READ, size, io))
		return real->splice_read(sock, position, pipe, size, flags);
	ret = before_read(&call, false);
	if (ret > 0)
		ret = real->splice_read(sock, position, pipe, call.limit,
					flags);
	return after_read(&call, ret);
}

/* FIONREAD is a promise, so the rules decide on the input that it counts. */
static int count_input(struct fickle_socket_call *call, int __user *count)
{
	struct fickle_socket *s = call->s;
	int ret = admit_input(call, 1);

	if (!ret && fickle_gap_meet(&s->in))
		call->limit = READ_ONCE(s->shown);
	if (!ret)
		ret = min(call->limit, fickle_socket_queued(s));
	if (ret == -EAGAIN)
		ret = 0;
	if (ret > 0)
		set_shown(s, ret);
	fickle_stat_add(s->dev, FICKLE_STAT_PEEKS, 1);
	fickle_socket_finish(call, ret);
	return ret < 0 ? ret : put_user(ret, count);
}

static int wrapped_ioctl(struct socket *sock, unsigned int op,
			 unsigned long arg)
{
	struct fickle_socket_call call;

	if (op != FIONREAD || !has_connected(sock) ||
	    !fickle_socket_begin(&call, sock, FICKLE_OP_READ, INT_MAX,
				 io_of_file(sock) | FICKLE_IO_PEEK))
		return fickle_real_ops(sock)->ioctl(sock, op, arg);
	return count_input(&call, (int __user *)arg);
}

#ifdef CONFIG_COMPAT
/* Declining FIONREAD sends it to ->ioctl. */
static int wrapped_compat_ioctl(struct socket *sock, unsigned int op,
				unsigned long arg)
{
	const struct proto_ops *real = fickle_real_ops(sock);

	if (op == FIONREAD || !real->compat_ioctl)
		return -ENOIOCTLCMD;
	return real->compat_ioctl(sock, op, arg);
}
#endif

static bool can_write(const struct socket *sock)
{
	return (BIT(READ_ONCE(sock->sk->sk_state)) &
		(TCPF_ESTABLISHED | TCPF_CLOSE_WAIT)) &&
	       !(READ_ONCE(sock->sk->sk_shutdown) & SEND_SHUTDOWN);
}

/* Returns an errno, or 0 if the protocol's write is to follow. */
static int before_write(struct fickle_socket_call *call)
{
	struct fickle_socket *s = call->s;
	int err;

	if (!can_write(s->sock))
		return 0;
	err = fickle_gap_wait(&s->out,
			      sock_sndtimeo(s->sock->sk, !may_block(call)));
	err = err ?: fickle_socket_check(call, call->op.offset, call->limit);
	if (!err && !call->limit) {
		fickle_socket_reset(s);
		call->limit = call->op.length;
	}
	return err;
}

static ssize_t after_write(struct fickle_socket_call *call, ssize_t result)
{
	struct fickle_socket *s = call->s;

	if (result == -EPIPE)
		fickle_socket_free_end(s);
	if (result <= 0)
		return fickle_socket_finish(call, result);
	spin_lock(&s->lock);
	s->written += result;
	spin_unlock(&s->lock);
	if (call->action == FICKLE_ACTION_RESET)
		fickle_socket_reset(s);
	else if (call->limit < call->op.length && may_block(call))
		fickle_socket_interrupt(call);
	else if (call->limit < call->op.length)
		fickle_gap_open(&s->out);
	return fickle_socket_finish(call, result);
}

static int wrapped_sendmsg(struct socket *sock, struct msghdr *msg, size_t size)
{
	const struct proto_ops *real = fickle_real_ops(sock);
	struct fickle_socket_call call;
	size_t rest;
	int ret;

	if (!size || (msg->msg_flags & MSG_OOB) ||
	    !fickle_socket_begin(&call, sock, FICKLE_OP_WRITE, size,
				 io_of(msg->msg_flags & MSG_DONTWAIT)))
		return real->sendmsg(sock, msg, size);
	ret = before_write(&call);
	if (!ret) {
		rest = shorten(msg, call.limit);
		ret = real->sendmsg(sock, msg, call.limit);
		iov_iter_reexpand(&msg->msg_iter, msg_data_left(msg) + rest);
	}
	return after_write(&call, ret);
}

#ifdef HAVE_SENDPAGE
static ssize_t wrapped_sendpage(struct socket *sock, struct page *page,
				int offset, size_t size, int flags)
{
	const struct proto_ops *real = fickle_real_ops(sock);
	struct fickle_socket_call call;
	ssize_t ret;

	if (!size || !fickle_socket_begin(&call, sock, FICKLE_OP_WRITE, size,
					  io_of(flags & MSG_DONTWAIT)))
		return real->sendpage(sock, page, offset, size, flags);
	ret = before_write(&call) ?:
		      real->sendpage(sock, page, offset, call.limit, flags);
	return after_write(&call, ret);
}
#endif

/* Returns an errno, or 0 if the protocol's accept is to follow. */
static int before_accept(struct fickle_socket_call *call)
{
	struct fickle_socket *s = call->s;
	int err;

	fickle_socket_stop_pretending(s);
	err = fickle_gap_wait(&s->in,
			      sock_rcvtimeo(s->sock->sk, !may_block(call)));
	if (err || READ_ONCE(s->sock->sk->sk_state) != TCP_LISTEN)
		return err;
	call->op.connection = fickle_stat(s->dev, FICKLE_STAT_CONNECTIONS) + 1;
	return fickle_socket_check(call, 0, 0);
}

static int wrapped_accept(struct socket *sock, struct socket *accepted,
			  FICKLE_ACCEPT_ARGS)
{
	const struct proto_ops *real = fickle_real_ops(sock);
	u32 io = FICKLE_ACCEPT_FLAGS & O_NONBLOCK ? FICKLE_IO_NOWAIT : 0;
	struct fickle_socket_call call;
	struct fickle_socket *s = NULL;
	int err;

	if (READ_ONCE(sock->sk->sk_state) != TCP_LISTEN ||
	    !fickle_socket_begin(&call, sock, FICKLE_OP_ACCEPT, 0, io))
		return FICKLE_ACCEPT(real, sock, accepted);
	err = before_accept(&call) ?: FICKLE_ACCEPT(real, sock, accepted);
	/* What the kernel accepts for itself has no file, nor operations yet. */
	if (!err && accepted->file)
		s = fickle_socket_adopt(call.s, accepted);
	if (s) {
		call.op.connection = fickle_socket_number(s);
		if (call.action == FICKLE_ACTION_RESET)
			fickle_socket_reset(s);
		fickle_socket_put(s);
	}
	return fickle_socket_finish(&call, err);
}

void fickle_socket_wrap_io(struct proto_ops *ops)
{
	ops->accept = wrapped_accept;
	ops->recvmsg = wrapped_recvmsg;
	ops->splice_read = wrapped_splice_read;
	ops->ioctl = wrapped_ioctl;
	ops->sendmsg = wrapped_sendmsg;
#ifdef CONFIG_COMPAT
	ops->compat_ioctl = wrapped_compat_ioctl;
#endif
#ifdef HAVE_SENDPAGE
	ops->sendpage = wrapped_sendpage;
#endif
}
