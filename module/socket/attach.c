// SPDX-License-Identifier: GPL-2.0-only
/*
 * An attached socket points at a copy of its operations, which the module owns.
 * It keeps that copy, and so pins the module, until it is closed: there is no way
 * to learn when calls through it have ended. Its state is found in a table, and a
 * socket that has none behaves as a plain one.
 */
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/in6.h>
#include <linux/module.h>
#include <linux/tcp.h>

#include "command/handlers.h"
#include "fault/sleep.h"
#include "socket/socket.h"

/* One for each protocol that has been seen. It pins the owner of @real. */
struct wrapped_ops {
	struct proto_ops ops;
	const struct proto_ops *real;
	struct list_head link;
};

/* Protects both, and each device's list. Calls read the table under RCU. */
static DEFINE_MUTEX(table_lock);
static DEFINE_HASHTABLE(table, 10);
static LIST_HEAD(protocols);

const struct proto_ops *fickle_real_ops(const struct socket *sock)
{
	return container_of(READ_ONCE(sock->ops), struct wrapped_ops, ops)->real;
}

static struct fickle_socket *find(const struct socket *sock)
{
	struct fickle_socket *s;

	hash_for_each_possible_rcu(
		table, s, by_address, (unsigned long)sock,
		lockdep_is_held(&table_lock)) if (s->sock == sock) return s;
	return NULL;
}

struct fickle_socket *fickle_socket_get(const struct socket *sock)
{
	struct fickle_socket *s;

	rcu_read_lock();
	s = find(sock);
	if (s && !kref_get_unless_zero(&s->ref))
		s = NULL;
	rcu_read_unlock();
	return s;
}

static void free_socket(struct kref *ref)
{
	struct fickle_socket *s = container_of(ref, struct fickle_socket, ref);

	fickle_device_put(s->dev);
	fickle_memory_uncharge(sizeof(*s));
	kfree_rcu(s, rcu);
}

void fickle_socket_put(struct fickle_socket *s)
{
	kref_put(&s->ref, free_socket);
}

static void detach(struct fickle_socket *s)
{
	lockdep_assert_held(&table_lock);
	hash_del_rcu(&s->by_address);
	list_del(&s->by_device);
	fickle_gaps_exit(s);
	fickle_stat_add(s->dev, FICKLE_STAT_OPEN, -1);
	fickle_socket_put(s);
}

static int wrapped_release(struct socket *sock)
{
	struct fickle_socket *s;

	mutex_lock(&table_lock);
	s = find(sock);
	if (s) {
		fickle_sleepers_reap(s->dev);
		detach(s);
	}
	mutex_unlock(&table_lock);
	return fickle_real_ops(sock)->release(sock);
}

/* Both would replace the operations, and TLS would keep a copy of the module's. */
static int wrapped_setsockopt(struct socket *sock, int level, int name,
			      sockptr_t value, unsigned int size)
{
	if (level == SOL_TCP && name == TCP_ULP)
		return -ENOENT;
	if (level == SOL_IPV6 && name == IPV6_ADDRFORM)
		return -ENOPROTOOPT;
	return fickle_real_ops(sock)->setsockopt(sock, level, name, value,
						 size);
}

static const struct proto_ops *wrapped(const struct proto_ops *real)
{
	struct wrapped_ops *copy;

	lockdep_assert_held(&table_lock);
	list_for_each_entry(copy, &protocols, link)
		if (copy->real == real)
			return &copy->ops;
	copy = kmalloc(sizeof(*copy), FICKLE_GFP);
	if (!copy)
		return NULL;
	__module_get(real->owner);
	copy->real = real;
	copy->ops = *real;
	copy->ops.owner = THIS_MODULE;
	copy->ops.release = wrapped_release;
	copy->ops.poll = fickle_socket_poll;
	if (real->family != PF_UNIX)
		copy->ops.setsockopt = wrapped_setsockopt;
	fickle_socket_wrap_io(&copy->ops);
	list_add(&copy->link, &protocols);
	return &copy->ops;
}

/* The socket's lock keeps out what else replaces its operations. */
static int redirect(struct socket *sock)
{
	const struct proto_ops *real, *ops;
	int err = 0;

	lock_sock(sock->sk);
	real = sock->ops;
	if (real->owner == THIS_MODULE)
		goto unlock;
	err = -EPROTONOSUPPORT;
	if (real->family != PF_UNIX && inet_csk(sock->sk)->icsk_ulp_ops)
		goto unlock;
	mutex_lock(&table_lock);
	ops = wrapped(real);
	mutex_unlock(&table_lock);
	err = ops ? 0 : -ENOMEM;
	if (err)
		goto unlock;
	__module_get(THIS_MODULE);
	/* Calls load the pointer without a lock, and must find the copy whole. */
	smp_store_release(&sock->ops, ops);
	module_put(real->owner);
unlock:
	release_sock(sock->sk);
	return err;
}

/* Returns a reference, or an error pointer. */
static struct fickle_socket *attach(struct fickle_device *dev,
				    struct socket *sock)
{
	struct fickle_socket *s;
	int err = redirect(sock) ?: fickle_memory_charge(sizeof(*s));

	if (err)
		return ERR_PTR(err);
	s = kzalloc(sizeof(*s), FICKLE_GFP);
	if (!s) {
		fickle_memory_uncharge(sizeof(*s));
		return ERR_PTR(-ENOMEM);
	}
	s->sock = sock;
	s->real = fickle_real_ops(sock);
	s->dev = fickle_device_get(dev);
	kref_init(&s->ref);
	spin_lock_init(&s->lock);
	fickle_gaps_init(s);

	mutex_lock(&table_lock);
	if (!fickle_device_live(dev)) {
		err = -ENODEV;
	} else if (find(sock)) {
		err = -EBUSY;
	} else {
		kref_get(&s->ref);
		list_add_tail(&s->by_device,
			      &fickle_socket_device(dev)->sockets);
		hash_add_rcu(table, &s->by_address, (unsigned long)sock);
		fickle_stat_add(dev, FICKLE_STAT_OPEN, 1);
	}
	mutex_unlock(&table_lock);
	if (!err)
		return s;
	fickle_socket_put(s);
	return ERR_PTR(err);
}

struct fickle_socket *fickle_socket_adopt(struct fickle_socket *listener,
					  struct socket *sock)
{
	struct fickle_socket *s = attach(listener->dev, sock);

	if (!IS_ERR(s))
		return s;
	if (PTR_ERR(s) != -ENODEV)
		fickle_starved(listener->dev, fickle_memory_why(PTR_ERR(s)));
	return NULL;
}

static const char *unserved(const struct socket *sock)
{
	const struct sock *sk = sock->sk;
	bool inet = sk->sk_family == PF_INET || sk->sk_family == PF_INET6;

	if (!inet && sk->sk_family != PF_UNIX)
		return "the socket's family is not IPv4, IPv6 or Unix";
	if (sock->type == SOCK_DGRAM)
		return "it is a datagram socket, and not a TCP or Unix stream";
	if (sock->type != SOCK_STREAM)
		return "it is a raw or packet socket, and not a TCP or Unix stream";
	if (inet && sk->sk_protocol != IPPROTO_TCP)
		return "it is an MPTCP, SCTP or other stream that is not plain TCP";
	return NULL;
}

static int attach_checked(struct fickle_call *call, struct socket *sock)
{
	const char *why = unserved(sock);
	struct fickle_socket *s;

	if (why)
		return fickle_refuse(call, -EPROTONOSUPPORT, why);
	s = attach(call->dev, sock);
	switch (PTR_ERR_OR_ZERO(s)) {
	case 0:
		fickle_socket_put(s);
		return 0;
	case -EPROTONOSUPPORT:
		why = "the socket has kernel TLS or another upper-layer protocol";
		break;
	case -EBUSY:
		why = "the socket is attached to a device already";
		break;
	case -ENODEV:
		why = "the device was destroyed";
		break;
	default:
		why = fickle_memory_why(PTR_ERR(s));
	}
	return fickle_refuse(call, PTR_ERR(s), why);
}

int fickle_cmd_attach(struct fickle_call *call)
{
	const struct fickle_socket_fd *args = call->args;
	struct socket *sock;
	int err;

	sock = sockfd_lookup(args->fd, &err);
	if (!sock)
		return fickle_refuse(call, err,
				     "the descriptor is not an open socket");
	err = attach_checked(call, sock);
	sockfd_put(sock);
	return err;
}

void fickle_sockets_step(struct fickle_device *dev,
			 const struct fickle_step *step)
{
	struct fickle_socket *s;

	mutex_lock(&table_lock);
	list_for_each_entry(s, &fickle_socket_device(dev)->sockets, by_device) {
		fickle_socket_free_end(s);
		fickle_gap_end(&s->in);
		fickle_gap_end(&s->out);
		if (step->pretend)
			fickle_socket_pretend(s);
		fickle_socket_wake(s, (__force __poll_t)step->wake);
	}
	mutex_unlock(&table_lock);
}

void fickle_sockets_detach(struct fickle_device *dev)
{
	struct fickle_socket *s, *next;

	mutex_lock(&table_lock);
	list_for_each_entry_safe(s, next, &fickle_socket_device(dev)->sockets,
				 by_device)
		detach(s);
	mutex_unlock(&table_lock);
}

void fickle_sockets_exit(void)
{
	struct wrapped_ops *copy, *next;

	list_for_each_entry_safe(copy, next, &protocols, link) {
		module_put(copy->real->owner);
		kfree(copy);
	}
}
