// SPDX-License-Identifier: GPL-2.0-only
/* The moves from which cases are made. */
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "loop/far_socket.h"
#include "loop/run.h"

/* A real socket has its own ways. Only its capacity can be imitated, by a rule. */
void loop_set(struct loop_run *run, enum fickle_setting key, uint64_t value)
{
	if (!run->spec->socket)
		loop_must(run, fickle_set(run->dev, key, value));
	else if (key == FICKLE_SET_CAPACITY)
		loop_inject(run, (struct fickle_rule){
					 .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
					 .action = FICKLE_ACTION_SHORT,
					 .bytes = value });
}

void loop_inject(struct loop_run *run, struct fickle_rule rule)
{
	if (run->spec->socket)
		rule.io_set |= FICKLE_IO_NOWAIT;
	loop_must(run, fickle_inject(run->dev, &rule));
}

void loop_step(struct loop_run *run, struct fickle_step step)
{
	if (run->outcome != LOOP_GOING)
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
		run->peeks = loop_stat(run, FICKLE_STAT_PEEKS);
	if (run->spec->socket && !step.pretend)
		far_socket_step(run->far, &step);
	else
		loop_must(run, fickle_take_step(run->dev, &step));
}

bool loop_answer_so_error(void *context, const struct intercepted *call)
{
	struct loop_run *run = context;
	struct fickle_step clear = { .flags = FICKLE_STEP_REOPEN |
					      run->end_flags };
	uint32_t answer[2] = { 0, sizeof(int) };
	struct iovec here = { answer, sizeof(answer) };
	struct iovec there[] = { { (void *)call->args[3], sizeof(int) },
				 { (void *)call->args[4], sizeof(int) } };
	struct stat file;

	loop_look(run);
	if (fstat(call->fd, &file) || !S_ISCHR(file.st_mode) ||
	    file.st_rdev != makedev(run->info.major, run->info.minor))
		return false;
	if (loop_stat(run, FICKLE_STAT_READY) & FICKLE_READY_ERR) {
		answer[0] = run->error;
		loop_must(run, fickle_take_step(run->dev, &clear));
	}
	return process_vm_writev(call->thread, &here, 1, there, 2, 0) ==
	       sizeof(answer);
}

void loop_flow(struct loop_run *run)
{
	do
		loop_watch(run, LOOP_FOR_REST);
	while (run->drain_size && loop_stat(run, FICKLE_STAT_OUTPUT_BYTES) &&
	       loop_drain(run, run->drain_size));
}

void loop_send(struct loop_run *run, size_t bytes)
{
	loop_step(run, (struct fickle_step){ .length = bytes });
	loop_flow(run);
}

void loop_finish(struct loop_run *run)
{
	if (!run->ended)
		loop_step(run,
			  (struct fickle_step){ .flags = FICKLE_STEP_END });
	do
		loop_watch(run, LOOP_FOR_EXIT);
	while (loop_drain(run, run->drain_size ?: SIZE_MAX));
	if (run->outcome == LOOP_GOING) {
		run->lingered = !loop_excused(run);
		loop_decide(run, LOOP_PASSED);
	}
}
