// SPDX-License-Identifier: GPL-2.0-only
/* The moves from which cases are made. */
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "loop/script/script.h"

/* A real socket has its own ways. Only its capacity can be imitated, by a rule. */
void loop_set(struct script *run, enum fickle_setting key, uint64_t value)
{
	if (!run->trial.spec->socket)
		trial_must(&run->trial, fickle_set(run->trial.dev, key, value));
	else if (key == FICKLE_SET_CAPACITY)
		loop_inject(run, (struct fickle_rule){
					 .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
					 .action = FICKLE_ACTION_SHORT,
					 .bytes = value });
}

void loop_inject(struct script *run, struct fickle_rule rule)
{
	if (run->trial.spec->socket)
		rule.io_set |= FICKLE_IO_NOWAIT;
	trial_must(&run->trial, fickle_inject(run->trial.dev, &rule));
}

void loop_step(struct script *run, struct fickle_step step)
{
	if (!loop_is_going(run))
		return;
	/* The input ends with a whole line, for programs that copy lines. */
	if (step.flags & FICKLE_STEP_END) {
		step.length += -(run->fed + step.length) % LOOP_LINE;
		run->ended = true;
	}
	if (step.error || (step.flags & FICKLE_STEP_CLOSE))
		run->failed = true;
	if (step.length)
		step.buf = (uintptr_t)(run->input + run->fed);
	run->fed += step.length;
	run->error = step.error ?: run->error;
	run->end_flags |= step.flags;
	if (step.length)
		run->peeks = trial_stat(&run->trial, FICKLE_STAT_PEEKS);
	if (run->trial.spec->socket && !step.pretend)
		far_socket_step(run->far, &step);
	else
		trial_must(&run->trial,
			   fickle_take_step(run->trial.dev, &step));
}

bool loop_answer_so_error(void *context, const struct intercepted *call)
{
	struct script *run = context;
	struct fickle_step clear = { .flags = FICKLE_STEP_REOPEN |
					      run->end_flags };
	uint32_t answer[2] = { 0, sizeof(int) };
	struct iovec here = { answer, sizeof(answer) };
	struct iovec there[] = { { (void *)call->args[3], sizeof(int) },
				 { (void *)call->args[4], sizeof(int) } };
	struct stat file;

	trial_read_counters(&run->trial);
	if (fstat(call->fd, &file) || !S_ISCHR(file.st_mode) ||
	    file.st_rdev !=
		    makedev(run->trial.info.major, run->trial.info.minor))
		return false;
	if (trial_stat(&run->trial, FICKLE_STAT_READY) & FICKLE_READY_ERR) {
		answer[0] = run->error;
		trial_must(&run->trial,
			   fickle_take_step(run->trial.dev, &clear));
	}
	return process_vm_writev(call->thread, &here, 1, there, 2, 0) ==
	       sizeof(answer);
}

void loop_flow(struct script *run)
{
	do
		loop_watch(run, LOOP_FOR_REST);
	while (run->drain_size && loop_undrained(run) &&
	       loop_drain(run, run->drain_size));
}

void loop_send(struct script *run, size_t bytes)
{
	loop_step(run, (struct fickle_step){ .length = bytes });
	loop_flow(run);
}

void loop_finish(struct script *run)
{
	if (!run->ended)
		loop_step(run,
			  (struct fickle_step){ .flags = FICKLE_STEP_END });
	do
		loop_watch(run, LOOP_FOR_EXIT);
	while (loop_drain(run, run->drain_size ?: SIZE_MAX));
}
