// SPDX-License-Identifier: GPL-2.0-only
/* The io_uring interface. Nothing waits for an event inside ->uring_cmd. */
#include <linux/file.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "command/command.h"
#include "command/uring.h"
#include "compat.h"
#include "memory.h"
#include "observe/stats.h"

#define WATCH_INTERVAL msecs_to_jiffies(20)

/**
 * struct request_state - a command that outlives ->uring_cmd
 * @cmd: io_uring's request
 * @pending: the command, until it is finished
 * @extra: the second result, for a ring with room for it
 * @cancelable: io_uring calls us if the ring goes away. Otherwise we watch.
 * @parked: it may be taken back from its device
 * @thread: the task in which it is blocked, or NULL
 * @watch_link: in watched, unless @cancelable
 * @work: for a resume that must not sleep
 * @result: how the wait ended, and later the command's result
 */
struct request_state {
	struct io_uring_cmd *cmd;
	struct fickle_parked_call *pending;
	u64 extra;
	bool cancelable;
	bool parked;
	struct task_struct *thread;
	struct list_head watch_link;
	struct work_struct work;
	int result;
};

/*
 * Protects watched, and each request's @parked and @thread. It nests inside a
 * ring's mutex, and no request is completed under it.
 */
static DEFINE_MUTEX(requests_lock);
static LIST_HEAD(watched);
static atomic_t nr_blocked;
static struct workqueue_struct *uring_wq;

static void watch_rings(struct work_struct *work);
static DECLARE_DELAYED_WORK(watch_work, watch_rings);

static struct request_state **state_of(struct io_uring_cmd *cmd)
{
	return (struct request_state **)cmd->pdu;
}

static u64 extra_result(const struct fickle_call *call)
{
	return call->issue_flags & IO_URING_F_CQE32 ? call->rule : 0;
}

/* A request cannot be restarted as a system call can. */
static int final_result(int result)
{
	return result == -ERESTARTSYS ? -EINTR : result;
}

static void post(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct request_state *state = *state_of(cmd);
	int result = final_result(state->result);
	u64 extra = state->extra;

	kfree(state);
	fickle_uring_cmd_done(cmd, result, extra, issue_flags);
}

FICKLE_URING_TASK_WORK(post_in_task, post);

static void finish(struct request_state *state, int err)
{
	state->result = fickle_call_finish(state->pending, err);
	mutex_lock(&requests_lock);
	state->thread = NULL;
	list_del(&state->watch_link);
	mutex_unlock(&requests_lock);
}

/*
 * Posting a cancelable request takes the ring's mutex, which the caller holds if
 * it is a command on that ring. The others are posted at once, because Linux 6.1
 * runs task work in reverse order, and a dying IOPOLL ring may never run it.
 */
static void finish_and_post(struct request_state *state, int err)
{
	finish(state, err);
	if (state->cancelable)
		io_uring_cmd_complete_in_task(state->cmd, post_in_task);
	else
		post(state->cmd, IO_URING_F_UNLOCKED);
}

/* Whoever sees the result can already ask why. */
static void refuse(struct request_state *state, int err, const char *why)
{
	struct fickle_handle *handle = state->cmd->file->private_data;

	WRITE_ONCE(handle->why, why);
	finish_and_post(state, err);
}

/* A thread, unlike a work item, can be woken from any killable sleep. */
static int blocked_thread(void *data)
{
	struct request_state *state = data;

	allow_signal(SIGKILL);
	mutex_lock(&requests_lock);
	state->thread = current;
	mutex_unlock(&requests_lock);

	finish_and_post(state, 0);
	atomic_dec(&nr_blocked);
	module_put_and_kthread_exit(0);
}

static void resume_request_later(struct request_state *state, int err)
{
	state->result = err;
	queue_work(uring_wq, &state->work);
}

static void finish_in_thread(struct request_state *state)
{
	struct task_struct *thread = ERR_PTR(-ENOSPC);
	const char *why = NULL;

	__module_get(THIS_MODULE);
	if (atomic_inc_return(&nr_blocked) <= FICKLE_MAX_BLOCKED) {
		thread = kthread_run(blocked_thread, state, "fickle-cmd");
	} else {
		why = FICKLE_LIMIT_WHY(FICKLE_MAX_BLOCKED, "blocked commands");
		fickle_starved(state->pending->dev, why);
	}
	if (!IS_ERR(thread))
		return;

	atomic_dec(&nr_blocked);
	module_put(THIS_MODULE);
	/* A releaser that is being killed cannot start one. */
	if (PTR_ERR(thread) == -EINTR && state->pending->attempt)
		resume_request_later(state, 0);
	else
		refuse(state, PTR_ERR(thread), why);
}

static void resume_request(struct request_state *state, int err)
{
	struct fickle_parked_call *pending = state->pending;

	mutex_lock(&requests_lock);
	state->parked = false;
	mutex_unlock(&requests_lock);

	if (!err && pending->attempt && !pending->attempt(pending))
		finish_in_thread(state);
	else
		finish_and_post(state, err);
}

static void resume_request_work(struct work_struct *work)
{
	struct request_state *state =
		container_of(work, struct request_state, work);

	resume_request(state, state->result);
}

/* An operation goes on in its releaser's task, which keeps the chosen order. */
static void resume(struct fickle_parked *parked, int err)
{
	struct fickle_parked_call *pending =
		container_of(parked, struct fickle_parked_call, parked);

	if (parked->kind == FICKLE_PARK_WAITING)
		resume_request_later(pending->private, err);
	else
		resume_request(pending->private, err);
}

/*
 * Returns true if the caller must now end the request. Otherwise it is ending
 * anyway, or is between two waits: callers try again until it is gone.
 */
static bool take_back(struct request_state *state)
{
	lockdep_assert_held(&requests_lock);

	if (state->thread)
		send_sig(SIGKILL, state->thread, 1);
	if (!state->parked ||
	    !fickle_unpark(state->pending->dev, &state->pending->parked))
		return false;
	state->parked = false;
	return true;
}

static void watch_rings(struct work_struct *work)
{
	struct request_state *state;

	mutex_lock(&requests_lock);
	list_for_each_entry(state, &watched, watch_link)
		if (fickle_uring_cmd_abandoned(state->cmd) && take_back(state))
			resume_request_later(state, -ECANCELED);
	if (!list_empty(&watched))
		queue_delayed_work(uring_wq, &watch_work, WATCH_INTERVAL);
	mutex_unlock(&requests_lock);
}

static noinline void cancel(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct request_state *state = *state_of(cmd);
	bool ours;

	mutex_lock(&requests_lock);
	ours = take_back(state);
	mutex_unlock(&requests_lock);
	if (!ours)
		return;
	finish(state, -ECANCELED);
	post(cmd, issue_flags);
}

/* From here on the request ends through post(), whatever happens. */
static struct request_state *adopt(struct fickle_call *call,
				   struct fickle_parked_call *pending)
{
	struct request_state *state = kzalloc(sizeof(*state), FICKLE_GFP);

	if (!state)
		return NULL;
	state->cmd = call->uring;
	state->pending = pending;
	state->extra = extra_result(call);
	INIT_LIST_HEAD(&state->watch_link);
	INIT_WORK(&state->work, resume_request_work);
	pending->private = state;
	*state_of(call->uring) = state;

	/* This pins the module if another CPU ends the request before we return. */
	get_file(call->file);

	state->cancelable =
		fickle_uring_cmd_cancelable(call->uring, call->issue_flags);
	if (!state->cancelable) {
		mutex_lock(&requests_lock);
		list_add_tail(&state->watch_link, &watched);
		queue_delayed_work(uring_wq, &watch_work, WATCH_INTERVAL);
		mutex_unlock(&requests_lock);
	}
	return state;
}

static int park(struct fickle_call *call, struct fickle_parked_call *pending)
{
	struct request_state *state = adopt(call, pending);
	int err;

	if (!state)
		return fickle_call_finish(pending, -ENOMEM);

	pending->parked.resume = resume;
	mutex_lock(&requests_lock);
	err = fickle_park(pending->dev, &pending->parked);
	state->parked = !err;
	mutex_unlock(&requests_lock);
	if (err)
		refuse(state, err, pending->parked.refusal);
	return -EIOCBQUEUED;
}

int fickle_uring_block(struct fickle_call *call,
		       struct fickle_parked_call *pending)
{
	struct request_state *state = adopt(call, pending);

	pending->dev = fickle_device_get(call->dev);
	if (!state)
		return fickle_call_finish(pending, -ENOMEM);
	finish_in_thread(state);
	return -EIOCBQUEUED;
}

bool fickle_uring_must_not_wait(const struct fickle_call *call)
{
	return call->issue_flags & IO_URING_F_NONBLOCK;
}

bool fickle_uring_has_buffer(const struct fickle_call *call)
{
	return call->uring && (call->uring->flags & IORING_URING_CMD_FIXED);
}

int fickle_uring_import(struct fickle_call *call, u64 address, u32 length,
			int direction, struct iov_iter *iter)
{
	return fickle_uring_cmd_import(call->uring, address, length, direction,
				       iter, call->issue_flags);
}

static noinline int issue(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct fickle_call call = {
		.file = cmd->file,
		.op = cmd->cmd_op,
		.park = park,
		.uring = cmd,
		.issue_flags = issue_flags,
	};
	const struct fickle_cmd *envelope;
	int result;
	u64 extra;

	/* The payload may still be in the ring, where the user can change it. */
	envelope = fickle_uring_cmd_payload(cmd);
	call.envelope.arg = READ_ONCE(envelope->arg);
	call.envelope.size = READ_ONCE(envelope->size);
	call.envelope.flags = READ_ONCE(envelope->flags);
	if (issue_flags & IO_URING_F_SQE128)
		call.inline_kernel = envelope + 1;

	result = fickle_command_run(&call);
	if (unlikely(result == -EIOCBQUEUED)) {
		fput(call.file);
		return result;
	}

	/*
	 * A plain zero is the only result that every kernel takes as a return
	 * value. Linux 6.1 takes a count for a failure, and all of them answer
	 * -EAGAIN by issuing the command again.
	 */
	extra = extra_result(&call);
	if (!result && !extra && !(issue_flags & IO_URING_F_IOPOLL))
		return 0;
	fickle_uring_cmd_done(cmd, final_result(result), extra, issue_flags);
	return -EIOCBQUEUED;
}

int fickle_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	if (unlikely(issue_flags & FICKLE_URING_F_CANCEL)) {
		cancel(cmd, issue_flags);
		return 0;
	}
	return issue(cmd, issue_flags);
}

/* Ending a request marks it, and io_uring collects marked ones as it polls. */
int fickle_uring_iopoll(struct io_uring_cmd *cmd, struct io_comp_batch *batch,
			unsigned int poll_flags)
{
	return 0;
}

int __init fickle_uring_init(void)
{
	uring_wq = alloc_workqueue("fickle-uring", WQ_UNBOUND, 0);
	return uring_wq ? 0 : -ENOMEM;
}

void fickle_uring_exit(void)
{
	cancel_delayed_work_sync(&watch_work);
	destroy_workqueue(uring_wq);
}
