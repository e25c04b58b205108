// SPDX-License-Identifier: GPL-2.0-only
/* The program under test, in a PID namespace that holds all that it starts. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "loop/program.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

#define MAX_LOG MIB

struct launch {
	char *const *argv;
	const struct program_fds *fds;
	int log;
};

/* Copies @fd out of the way of the numbers that are about to be taken. */
static int lift(int fd, const struct program_fds *fds)
{
	int top = fds->in_number > fds->out_number ? fds->in_number :
						     fds->out_number;

	return fcntl(fd, F_DUPFD_CLOEXEC, top + STDERR_FILENO + 1);
}

static bool place_fds(const struct program_fds *fds, int log)
{
	int null = lift(open("/dev/null", O_RDONLY | O_CLOEXEC), fds);
	int in = lift(fds->in, fds);
	int out = lift(fds->out, fds);

	log = lift(log, fds);
	return null >= 0 && in >= 0 && out >= 0 && log >= 0 &&
	       dup2(null, STDIN_FILENO) >= 0 && dup2(log, STDOUT_FILENO) >= 0 &&
	       dup2(log, STDERR_FILENO) >= 0 && dup2(in, fds->in_number) >= 0 &&
	       dup2(out, fds->out_number) >= 0;
}

static void become_program(void *context)
{
	const struct launch *launch = context;

	if (place_fds(launch->fds, launch->log))
		execvp(launch->argv[0], launch->argv);
}

/* The stream must see its last close when the program closes it. */
static void close_stream(void *context)
{
	const struct launch *launch = context;

	close(launch->fds->in);
	if (launch->fds->out != launch->fds->in)
		close(launch->fds->out);
}

/* A program that prints without end must not fill the memory. */
static int open_log(void)
{
	int log = memfd_create("log", MFD_CLOEXEC);

	if (log >= 0 && fcntl(log, F_SETFL, O_APPEND)) {
		close(log);
		return -1;
	}
	return log;
}

static void trim_log(const struct program *program)
{
	if (lseek(program->log, 0, SEEK_END) > (off_t)MAX_LOG &&
	    ftruncate(program->log, MAX_LOG))
		warning("cannot trim the program's messages: %m");
}

static int await_start(struct program *program, const char *name)
{
	struct sandbox *sandbox = &program->sandbox;
	char *path;

	while (!sandbox->started && !sandbox->gone)
		sandbox_wait(sandbox, NSEC_PER_SEC);
	errno = sandbox->error ?: ESRCH;
	if (sandbox->error && !sandbox->failed)
		return fail(
			STATUS_USAGE,
			"%s: cannot run it: %m; name a program that copies its input to its output",
			name);
	if (sandbox->started) {
		path = xasprintf("/proc/%d/root/proc", sandbox->init);
		program->proc = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		free(path);
	}
	if (program->proc < 0)
		return fail(STATUS_INCONCLUSIVE,
			    "%s: cannot %s: %m; try --kernel, which uses a VM",
			    name, sandbox->failed ?: "open its /proc");
	return 0;
}

int program_start(struct program *program, char *const *argv,
		  const struct program_fds *fds)
{
	struct launch launch = { argv, fds, open_log() };
	const struct sandbox_spec spec = { .exec = become_program,
					   .started = close_stream,
					   .context = &launch };
	int status;

	if (launch.log < 0)
		die(STATUS_INCONCLUSIVE, "cannot start %s: %m", argv[0]);
	*program = (struct program){ .proc = -1, .log = launch.log };
	sandbox_start(&program->sandbox, &spec);
	status = await_start(program, argv[0]);
	if (status)
		program_stop(program);
	return status;
}

void program_wait(struct program *program, uint64_t time_ns)
{
	sandbox_wait(&program->sandbox, time_ns);
	trim_log(program);
}

char *program_fate(const struct program *program)
{
	if (!program->sandbox.exited)
		return xstrdup("closed its input and output");
	return exit_phrase(program->sandbox.status);
}

char *program_log(const struct program *program, size_t *size)
{
	char *text = xmalloc(MAX_LOG);
	ssize_t got = pread(program->log, text, MAX_LOG, 0);

	*size = got > 0 ? got : 0;
	return text;
}

void program_stop(struct program *program)
{
	if (program->proc >= 0)
		close(program->proc);
	sandbox_stop(&program->sandbox);
	close(program->log);
}
