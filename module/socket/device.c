// SPDX-License-Identifier: GPL-2.0-only
/* The socket device's settings, the rules that it takes, and its steps. */
#include <linux/signal.h>

#include "command/command.h"
#include "socket/socket.h"

static const struct fickle_setting_spec socket_settings[] = {
	{
		.key = FICKLE_SET_GAP,
		.max = FICKLE_MAX_TIME_NS,
		.why = FICKLE_TIME_WHY,
	},
	{
		.key = FICKLE_SET_SIGNAL,
		.min = 1,
		.max = _NSIG,
		.initial = SIGCHLD,
		.why = "the signal is unknown",
	},
	{
		.key = FICKLE_SET_HOLD_HITS,
		.max = 1,
		.why = "holding hits is 0 or 1",
	},
};

static int socket_publish(struct fickle_device *dev)
{
	INIT_LIST_HEAD(&fickle_socket_device(dev)->sockets);
	return 0;
}

static int socket_check_rule(struct fickle_call *call,
			     const struct fickle_rule *rule)
{
	if (rule->action == FICKLE_ACTION_SHORT && !rule->bytes)
		return fickle_refuse(
			call, -EOPNOTSUPP,
			"a socket moves at least one byte; inject EAGAIN for none");
	if (rule->bytes && (rule->ops & FICKLE_OP_BIT(FICKLE_OP_ACCEPT)))
		return fickle_refuse(call, -EOPNOTSUPP,
				     "an accept moves no bytes");
	return 0;
}

static int socket_step(struct fickle_call *call)
{
	const struct fickle_step *step = call->args;

	if (step->flags || step->buf || step->length || step->error ||
	    step->raise || step->hide || (step->pretend & ~FICKLE_READY_IN) ||
	    (step->wake & ~FICKLE_READY_ALL))
		return fickle_refuse(
			call, -EINVAL,
			"a socket has a real far end: a step can only wake, or pretend IN");
	fickle_sockets_step(call->dev, step);
	return 0;
}

const struct fickle_device_type fickle_socket_type = {
	.type = FICKLE_SOCKET,
	.name = "socket",
	.size = sizeof(struct fickle_socket_device),
	.settings = socket_settings,
	.nr_settings = ARRAY_SIZE(socket_settings),
	.rule_ops = FICKLE_OP_BIT(FICKLE_OP_READ) |
		    FICKLE_OP_BIT(FICKLE_OP_WRITE) |
		    FICKLE_OP_BIT(FICKLE_OP_ACCEPT),
	.rule_io = FICKLE_IO_NOWAIT | FICKLE_IO_PEEK | FICKLE_IO_INTERRUPTIBLE,
	.publish = socket_publish,
	.unpublish = fickle_sockets_detach,
	.check_rule = socket_check_rule,
	.step = socket_step,
};
