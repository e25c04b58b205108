// SPDX-License-Identifier: GPL-2.0-only
/*
 * A phase's init shares our memory, which spares a copy of the page tables and
 * lets its tracer fill our history. Until it ends we only drain its output.
 */
#include "check/guest/phase.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/isolate.h"
#include "check/guest/tracer.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/strlist.h"
#include "util/units.h"

#define TICK_USEC 200000
#define NAMESPACES (CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWNET)
#define OMISSION "\n[...]\n"

struct launch {
	const struct phase *phase;
	struct phase_result *result;
	struct strlist env;
	int output[2];
	const char *failed; /* a step of the init's own */
	int error;
	bool finished;
};

static char init_stack[512 * KIB] __attribute__((aligned(16)));
static char program_stack[64 * KIB] __attribute__((aligned(16)));
static volatile sig_atomic_t ticked;

static void add_variable(struct strlist *env, const char *name,
			 const char *value)
{
	if (value)
		strlist_addf(env, "%s=%s", name, value);
}

static void make_environment(const struct phase *phase, struct strlist *env)
{
	const struct scenario *scenario = phase->scenario;
	size_t own;

	add_variable(env, "FICKLE_SCENARIO", scenario->folder);
	add_variable(env, "FICKLE_ACKS", CHECK_ACKS);
	add_variable(env, "PWD", CHECK_WORK);
	add_variable(env, "TMPDIR", getenv("TMPDIR") ? "/tmp" : NULL);
	add_variable(env, "USER", scenario->login);
	add_variable(env, "LOGNAME", scenario->login);
	add_variable(env, "HOME", scenario->home);
	/* LeakSanitizer fails a program that is being traced. */
	add_variable(env, "LSAN_OPTIONS",
		     phase->tracer ? "detect_leaks=0" : NULL);
	own = env->count;
	for (char **variable = environ; *variable; variable++) {
		size_t name = strcspn(*variable, "=") + 1, i = 0;

		while (i < own && strncmp(env->items[i], *variable, name) != 0)
			i++;
		if (i == own)
			strlist_add(env, *variable);
	}
}

static __noreturn void cannot(const char *what, const char *name,
			      const char *advice)
{
	const char *parts[] = { "fickle: cannot ", what,   name, ": ",
				strerror(errno),   advice, "\n" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
			break;
	_exit(126);
}

static void take_descriptors(const struct launch *launch)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (setsid() < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    dup2(launch->phase->stdout_fd ?: launch->output[1], STDOUT_FILENO) <
		    0 ||
	    dup2(launch->output[1], STDERR_FILENO) < 0)
		cannot("redirect the output", "", "");
}

static int start_program(void *argument)
{
	const struct launch *launch = argument;
	const struct phase *phase = launch->phase;
	const struct scenario *scenario = phase->scenario;
	const char *command = scenario->commands[phase->kind];
	const char *file = scenario->files[phase->kind];
	char *const *env = launch->env.items;

	if (!phase->shell)
		take_descriptors(launch);
	if (scenario->user &&
	    (setgroups(scenario->nr_groups, scenario->groups) ||
	     setgid(scenario->gid) || setuid(scenario->uid)))
		cannot("become ", scenario->user, "");
	if (phase->shell) {
		file = getenv("SHELL") ?: "/bin/sh";
		command = NULL;
	}
	if (command) {
		execle("/bin/sh", "sh", "-c", command, NULL, env);
		cannot("run ", "/bin/sh", "");
	}
	execle(file, file, NULL, env);
	if (errno == ENOEXEC)
		execle("/bin/sh", "sh", file, NULL, env);
	cannot("run ", file,
	       errno == ENOENT ?
		       "; install the interpreter that its first line names" :
		       "; the user must be able to enter each folder above it");
}

static void tick(int signal)
{
	ticked = true;
}

static bool is_over(struct launch *launch, uint64_t start)
{
	const struct phase *phase = launch->phase;

	ticked = false;
	if (phase->limit && clock_now() - start > phase->limit)
		launch->result->end = PHASE_TIMED_OUT;
	else if (phase->must_stop && phase->must_stop(phase->context))
		launch->result->end = PHASE_STOPPED;
	else
		return false;
	return true;
}

static void supervise(struct launch *launch, pid_t program)
{
	const struct itimerval ticks = { { 0, TICK_USEC }, { 0, TICK_USEC } };
	const struct sigaction action = { .sa_handler = tick };
	struct phase_result *result = launch->result;
	uint64_t start = clock_now();
	int status;

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &ticks, NULL);
	while (!ticked || !is_over(launch, start)) {
		pid_t pid = waitpid(-1, &status, __WALL);

		if (pid < 0)
			continue;
		if (launch->phase->tracer)
			tracer_handle(launch->phase->tracer, pid, status);
		if (pid != program || WIFSTOPPED(status))
			continue;
		result->end = WIFEXITED(status) ? PHASE_EXITED : PHASE_KILLED;
		result->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						     WTERMSIG(status);
		break;
	}
	result->duration = clock_now() - start;
}

/* As this returns, the kernel kills all else in the PID namespace. */
static int init(void *argument)
{
	struct launch *launch = argument;
	pid_t program = -1;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int number = 1; number < SIGSYS; number++)
		signal(number, SIG_DFL);
	launch->failed = mount("proc", "/proc", "proc", 0, NULL) ?
				 "mount /proc" :
				 isolate_enter();
	if (!launch->failed && chdir(CHECK_WORK))
		launch->failed = "enter " CHECK_WORK;
	if (!launch->failed) {
		if (launch->phase->tracer)
			program = tracer_start(launch->phase->tracer,
					       start_program, launch);
		else
			program = clone(start_program,
					program_stack + sizeof(program_stack),
					CLONE_VM | CLONE_VFORK | SIGCHLD,
					launch);
		if (program < 0)
			launch->failed = "start or trace its process";
	}
	launch->error = errno;
	if (program > 0) {
		supervise(launch, program);
		isolate_avoid_pids(isolate_current_pid() + 8);
	}
	launch->finished = true;
	return 0;
}

/* Keeps the first third, and as much of the end as fits. */
static void drain(int fd, struct phase_result *result)
{
	const size_t head = PHASE_OUTPUT_SIZE / 3, gap = strlen(OMISSION);
	char chunk[PHASE_OUTPUT_SIZE / 3];
	ssize_t size;

	while ((size = read(fd, chunk, sizeof(chunk))) > 0) {
		if (result->output_size + size > PHASE_OUTPUT_SIZE) {
			size_t excess =
				result->output_size + size - PHASE_OUTPUT_SIZE;

			result->output_size -= excess;
			memmove(result->output + head,
				result->output + head + excess,
				result->output_size - head);
			memcpy(result->output + head - gap, OMISSION, gap);
		}
		memcpy(result->output + result->output_size, chunk, size);
		result->output_size += size;
	}
}

void phase_run(const struct phase *phase, struct phase_result *result)
{
	struct launch launch = { .phase = phase, .result = result };
	const char *name = phase_names[phase->kind];
	pid_t pid;

	result->output_size = 0;
	result->status = 0;
	make_environment(phase, &launch.env);
	/* The owner of a pipe can open it again as /dev/stderr. */
	if (pipe2(launch.output, O_CLOEXEC) ||
	    fchown(launch.output[1], phase->scenario->uid, -1))
		die(STATUS_INCONCLUSIVE, "%s: cannot make a pipe: %m", name);
	pid = clone(init, init_stack + sizeof(init_stack),
		    CLONE_VM | NAMESPACES | SIGCHLD, &launch);
	if (pid < 0)
		die(STATUS_INCONCLUSIVE, "%s: cannot make its namespaces: %m",
		    name);
	close(launch.output[1]);
	drain(launch.output[0], result);
	waitpid(pid, NULL, 0);
	close(launch.output[0]);
	strlist_free(&launch.env);
	errno = launch.error;
	if (launch.failed)
		die(STATUS_INCONCLUSIVE, "%s: cannot %s: %m", name,
		    launch.failed);
	if (!launch.finished)
		die(STATUS_INCONCLUSIVE, "%s: its supervisor was killed", name);
}

char *phase_ending(const struct phase_result *result)
{
	switch (result->end) {
	case PHASE_EXITED:
		return xasprintf("exited with status %d", result->status);
	case PHASE_KILLED:
		return xasprintf("was killed by signal %d (%s)", result->status,
				 strsignal(result->status));
	default:
		return xasprintf("was killed after %s",
				 format_duration(result->duration).text);
	}
}
