// SPDX-License-Identifier: GPL-2.0-only
/* The program under test, in a PID namespace that holds all that it starts. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop/program.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"

#define MAX_LOG MIB

/* What process 1 tells the checker: one of the first three, then the last. */
struct notice {
	enum { STARTED, NO_NAMESPACE, NO_PROGRAM, EXITED } kind;
	int value;
};

static void tell(int fd, int kind, int value)
{
	struct notice notice = { kind, value };

	if (write(fd, &notice, sizeof(notice)) < 0)
		_exit(1);
}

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

static __noreturn void become_program(char *const *argv,
				      const struct program_fds *fds, int log,
				      int failure)
{
	int lifted = lift(failure, fds);
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	if (lifted >= 0) {
		failure = lifted;
		if (place_fds(fds, log))
			execvp(argv[0], argv);
	}
	tell(failure, NO_PROGRAM, errno);
	_exit(1);
}

static __noreturn void
become_init(char *const *argv, const struct program_fds *fds, int log, int news)
{
	struct notice notice = { STARTED, 0 };
	int failure[2], status;
	pid_t first = -1, pid;

	/* If the checker died before this, the first notice fails instead. */
	if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && setsid() >= 0 &&
	    !mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) &&
	    !mount("proc", "/proc", "proc", 0, NULL) &&
	    !pipe2(failure, O_CLOEXEC))
		first = fork();
	if (first < 0) {
		tell(news, NO_NAMESPACE, errno);
		_exit(1);
	}
	if (!first)
		become_program(argv, fds, log, failure[1]);

	close(fds->in);
	if (fds->out != fds->in)
		close(fds->out);
	close(failure[1]);
	if (read(failure[0], &notice, sizeof(notice)) < 0)
		_exit(1);
	tell(news, notice.kind, notice.value);
	while ((pid = wait(&status)) > 0)
		if (pid == first)
			tell(news, EXITED, status);
	/* Stay, so that the checker can open our /proc however late it is. */
	close(news);
	for (;;)
		pause();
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
	struct notice notice = { NO_NAMESPACE, ESRCH };
	char *path;

	if (TEMP_FAILURE_RETRY(read(program->news, &notice, sizeof(notice))) >
	    0)
		errno = notice.value;
	if (notice.kind == NO_PROGRAM)
		return fail(
			STATUS_USAGE,
			"%s: cannot run it: %m; name a program that copies its input to its output",
			name);
	if (notice.kind == STARTED) {
		path = xasprintf("/proc/%d/root/proc", program->init);
		program->proc = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		free(path);
	}
	if (program->proc < 0)
		return fail(
			STATUS_INCONCLUSIVE,
			"cannot give the program a /proc of its own: %m; try --kernel, which uses a VM");
	return 0;
}

int program_start(struct program *program, char *const *argv,
		  const struct program_fds *fds)
{
	int news[2], status;
	pid_t pid;

	*program = (struct program){ .proc = -1, .log = open_log() };
	if (program->log < 0 || pipe2(news, O_CLOEXEC))
		die(STATUS_INCONCLUSIVE, "cannot start %s: %m", argv[0]);
	program->news = news[0];

	pid = syscall(SYS_clone, CLONE_NEWPID | CLONE_NEWNS | SIGCHLD, NULL,
		      NULL, NULL, NULL);
	if (!pid) {
		close(news[0]);
		become_init(argv, fds, program->log, news[1]);
	}
	close(news[1]);
	if (pid < 0) {
		status = fail(
			STATUS_INCONCLUSIVE,
			"cannot make a PID namespace: %m; try --kernel, which uses a VM");
	} else {
		program->init = pid;
		status = await_start(program, argv[0]);
	}
	if (status)
		program_stop(program);
	return status;
}

void program_wait(struct program *program, uint64_t time_ns)
{
	struct timespec time = { time_ns / NSEC_PER_SEC,
				 time_ns % NSEC_PER_SEC };
	struct pollfd news = { program->news, POLLIN, 0 };
	struct notice notice;

	while (!program->gone && ppoll(&news, 1, &time, NULL) > 0) {
		if (read(program->news, &notice, sizeof(notice)) > 0) {
			program->exited = true;
			program->status = notice.value;
		} else {
			program->gone = true;
		}
		time = (struct timespec){};
	}
	trim_log(program);
}

char *program_fate(const struct program *program)
{
	int status = program->status;

	if (!program->exited)
		return xstrdup("closed its input and output");
	if (WIFSIGNALED(status))
		return xasprintf("was killed by signal %d (%s)",
				 WTERMSIG(status), strsignal(WTERMSIG(status)));
	return xasprintf("exited with status %d", WEXITSTATUS(status));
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
	/* The kernel kills the rest of the namespace, and waits for it. */
	if (program->init) {
		kill(program->init, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(program->init, NULL, 0));
	}
	close(program->news);
	close(program->log);
	program->init = 0;
}
