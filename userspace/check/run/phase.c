// SPDX-License-Identifier: GPL-2.0-only
/* A phase's environment, its descriptors and its time limit. */
#include "check/run/phase.h"

#include <grp.h>
#include <poll.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "check/run/learn.h"
#include "check/run/touched.h"
#include "check/run/workdir.h"
#include "sandbox/isolate.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/units.h"
#include "vm/vm.h"

#define TICK (20 * NSEC_PER_MSEC)

struct launch {
	const struct phase *phase;
	struct phase_result *result;
	struct sandbox sandbox;
	struct tracer *tracer;
	struct trace own_trace; /* if the phase has a tracer, and no trace */
	char **env;
	int out[2], err[2];
};

struct phase_watchers phase_watchers;

static bool removes_direct(const struct phase *phase)
{
	return !phase->shell && workdir_refuses_direct();
}

static bool is_watched(const struct phase *phase)
{
	return learn_needs_tracer() ||
	       (!phase->shell &&
		(phase_watchers.looks || phase_watchers.ended));
}

static bool has_tracer(const struct phase *phase)
{
	return phase->trace || is_watched(phase) || removes_direct(phase);
}

static char **make_environment(const struct phase *phase)
{
	const struct scenario *scenario = phase->scenario;
	const char *const own[][2] = {
		{ "FICKLE_SCENARIO", scenario->folder },
		{ "FICKLE_ACKS", CHECK_ACKS },
		{ "PWD", touched_start() },
		{ "TMPDIR", getenv("TMPDIR") ? "/tmp" : NULL },
		{ "USER", scenario->login },
		{ "LOGNAME", scenario->login },
		{ "HOME", scenario->home },
		/* LeakSanitizer fails a program that is being traced. */
		{ "LSAN_OPTIONS", has_tracer(phase) ? "detect_leaks=0" : NULL },
	};
	char **env = g_get_environ();

	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		if (own[i][1])
			env = g_environ_setenv(env, own[i][0], own[i][1], true);
	return env;
}

static __noreturn void cannot(const char *what, const char *name,
			      const char *advice)
{
	dprintf(STDERR_FILENO, "fickle: cannot %s %s: %m%s\n", what, name,
		advice);
	_exit(126);
}

/* A command's own output is no acknowledgement. */
static bool splits_output(const struct phase *phase)
{
	return phase->printed || (phase->trace && phase->kind == PHASE_RUN &&
				  !phase->scenario->is_command);
}

static void take_descriptors(const struct launch *launch)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	int out = splits_output(launch->phase) ? launch->out[1] :
						 launch->err[1];

	if (setsid() < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    dup2(out, STDOUT_FILENO) < 0 ||
	    dup2(launch->err[1], STDERR_FILENO) < 0)
		cannot("redirect", "the output", "");
}

static int become_user(const struct scenario *scenario)
{
	if (!scenario->user && (isolate_has_one_user() || !scenario->uid))
		return 0;
	if (isolate_has_one_user())
		return isolate_become(scenario->uid, scenario->gid);
	return setgroups(scenario->nr_groups, scenario->groups) ||
	       setgid(scenario->gid) || setuid(scenario->uid);
}

static void start_program(void *context)
{
	const struct launch *launch = context;
	const struct phase *phase = launch->phase;
	const struct scenario *scenario = phase->scenario;
	const char *command = scenario->commands[phase->kind];
	const char *file = scenario->files[phase->kind];

	if (!phase->shell)
		take_descriptors(launch);
	if (launch->tracer && tracer_confine(launch->tracer))
		return;
	if (become_user(scenario))
		cannot("become", scenario->user ?: "the user", "");
	if (phase->shell) {
		file = getenv("SHELL") ?: "/bin/sh";
		command = NULL;
	}
	if (command) {
		execle("/bin/sh", "sh", "-c", command, NULL, launch->env);
		cannot("run", "/bin/sh", "");
	}
	execle(file, file, NULL, launch->env);
	if (errno == ENOEXEC)
		execle("/bin/sh", "sh", file, NULL, launch->env);
	cannot("run", file,
	       errno == ENOENT ?
		       "; install the interpreter that its first line names" :
		       "; the user must be able to enter each folder above it");
}

/* What release 0.1 stored has a copy of the whole folder, which covers the original. */
static const char *alias_of(const struct scenario *scenario)
{
	return scenario->is_command && scenario->from &&
			       !access(scenario->from, F_OK) ?
		       scenario->from :
		       NULL;
}

static const char *enter_folder(void *context)
{
	const struct launch *launch = context;
	const char *alias = alias_of(launch->phase->scenario);
	g_autofree char *start = g_strconcat(LAYER_ROOT, touched_start(), NULL);

	if (workdir_show() || touched_mount())
		return "mount the files under test";
	if (make_folders(start) || layer_enter())
		return "enter its root folder";
	if (workdir_rebooted() &&
	    mount(CHECK_BOOT_ID, "/proc/sys/kernel/random/boot_id", NULL,
		  MS_BIND, NULL))
		return "give it a new boot_id";
	if (alias && !touched_is_used() &&
	    mount(CHECK_WORK, alias, NULL, MS_BIND, NULL))
		return "put the copy over the original folder";
	return chdir(touched_start()) ? "enter its folder" : NULL;
}

static void attach(void *context, pid_t init)
{
	struct launch *launch = context;

	tracer_attach(launch->tracer, &launch->sandbox);
}

static void make_pipe(const struct phase *phase, int ends[2])
{
	if (pipe2(ends, O_CLOEXEC) || fcntl(ends[0], F_SETFL, O_NONBLOCK))
		die(STATUS_INCONCLUSIVE, "cannot make a pipe: %m");
	/* The owner of a pipe can open it again as /dev/stdout. */
	if (phase->scenario->uid && !isolate_has_one_user() &&
	    fchown(ends[1], phase->scenario->uid, -1))
		die(STATUS_INCONCLUSIVE, "cannot hand over a pipe: %m");
	if (has_tracer(phase))
		fcntl(ends[0], F_SETPIPE_SZ, (int)MIB);
}

static void drain(struct launch *launch)
{
	static char chunk[MIB];
	GString *printed = launch->phase->printed;
	ssize_t size = read(launch->err[0], chunk, sizeof(chunk));

	if (size > 0)
		output_add(&launch->result->output, chunk, size);
	size = printed ? read(launch->out[0], chunk, sizeof(chunk)) : 0;
	if (size > 0)
		g_string_append_len(printed, chunk, size);
}

static uint64_t bytes_in(const char *mount_point)
{
	struct statvfs found = {};

	statvfs(mount_point, &found);
	return (found.f_blocks - found.f_bfree) * found.f_frsize;
}

static bool is_endless(const struct launch *launch)
{
	const struct phase *phase = launch->phase;

	return phase->max_written &&
	       (bytes_in(LAYER_MOUNT) + bytes_in(CHECK_MOUNT) >
			phase->max_written + SCENARIO_MAX_FROM ||
		(!phase->scenario->is_command &&
		 launch->result->output.omitted_bytes > PHASE_MAX_PRINTED));
}

/* Returns whether the phase is to be ended. */
static bool take_step(struct launch *launch)
{
	const struct phase *phase = launch->phase;
	struct pollfd watched[] = { { launch->sandbox.news, POLLIN, 0 },
				    { launch->err[0], POLLIN, 0 },
				    { launch->out[0], POLLIN, 0 } };

	if (launch->tracer)
		tracer_follow(launch->tracer, phase->tick_ns ?: TICK);
	else if (poll(watched, ARRAY_SIZE(watched), TICK / NSEC_PER_MSEC) &&
		 watched[0].revents)
		sandbox_wait(&launch->sandbox, 0);
	drain(launch);
	return is_endless(launch) ||
	       (phase->printed && phase->printed->len > PHASE_MAX_PRINTED) ||
	       (phase->tick &&
		phase->tick(launch->tracer, phase->trace->context));
}

/* A traced sandbox must be followed to its very end. */
static void supervise(struct launch *launch)
{
	struct phase_result *result = launch->result;
	struct sandbox *sandbox = &launch->sandbox;
	uint64_t start = clock_now(), limit = launch->phase->limit;

	while (launch->tracer ? sandbox->init :
				!sandbox->gone && !result->end) {
		bool stop = take_step(launch);

		if (result->end)
			continue;
		result->duration = clock_now() - start;
		if (stop || (limit && result->duration > limit))
			result->end = stop ? PHASE_STOPPED : PHASE_TIMED_OUT;
		if (result->end && launch->tracer)
			tracer_kill(launch->tracer);
	}
	sandbox_wait(sandbox, 0);
	if (sandbox->exited && result->end == PHASE_TIMED_OUT)
		result->end = PHASE_ENDED;
	result->status = sandbox->status;
}

static const char *name_nothing(const char *path)
{
	return NULL;
}

static void start_tracer(struct launch *launch)
{
	const struct phase *phase = launch->phase;
	struct tracer_spec spec = {
		.trace = &launch->own_trace,
		.name = phase_watchers.ended ? NULL : name_nothing,
		.extras = phase_watchers.ended || learn_needs_tracer() ?
				  0 :
				  TRACE_NO_CALLS,
		.no_stores = true,
		.no_stacks = true,
		.only_removes_direct = !is_watched(phase),
		.output = -1,
	};

	if (!has_tracer(phase))
		return;
	if (phase->trace) {
		spec = *phase->trace;
		spec.output = launch->out[0];
	} else {
		trace_init(spec.trace, 0);
	}
	spec.folder = CHECK_WORK;
	spec.alias = alias_of(phase->scenario);
	spec.removes_direct = removes_direct(phase);
	spec.looks = phase_watchers.looks;
	spec.extras |= spec.looks ? TRACE_LOOKUPS : 0;
	learn_watch(&spec, phase->trace);
	launch->tracer = tracer_new(&spec);
}

const char *phase_root(void)
{
	const char *failed = layer_renew();

	if (failed)
		die(STATUS_INCONCLUSIVE, "cannot %s: %m", failed);
	return LAYER_ROOT;
}

/* Ours and that of the phases that have ended. */
static uint64_t cpu_time(uint64_t *memory)
{
	struct rusage own, phases;

	getrusage(RUSAGE_SELF, &own);
	getrusage(RUSAGE_CHILDREN, &phases);
	*memory = phases.ru_maxrss * KIB;
	return (own.ru_utime.tv_sec + own.ru_stime.tv_sec +
		phases.ru_utime.tv_sec + phases.ru_stime.tv_sec) *
		       NSEC_PER_SEC +
	       (own.ru_utime.tv_usec + own.ru_stime.tv_usec +
		phases.ru_utime.tv_usec + phases.ru_stime.tv_usec) *
		       NSEC_PER_USEC;
}

void phase_run(const struct phase *phase, struct phase_result *result)
{
	static bool after_repair;
	const char *name = phase_name(phase->scenario, phase->kind);
	struct launch launch = { .phase = phase,
				 .result = result,
				 .env = make_environment(phase) };
	struct sandbox_spec spec = {
		.exec = start_program,
		.prepare = enter_folder,
		.context = &launch,
		.isolated = true,
		.ends_with_program = true,
		.keeps_terminal = phase->shell,
	};

	/* What repair has done to bystanders is part of what it did. */
	if (!phase->keeps_layer && !(after_repair && touched_is_used()))
		phase_root();
	after_repair = phase->kind == PHASE_REPAIR;
	touched_add_stand_ins();
	*result = (struct phase_result){};
	make_pipe(phase, launch.out);
	make_pipe(phase, launch.err);
	start_tracer(&launch);
	spec.attach = launch.tracer ? attach : NULL;
	result->cpu_time = cpu_time(&result->memory);
	sandbox_start(&launch.sandbox, &spec);
	if (launch.tracer)
		spare_cpu_use(true);
	supervise(&launch);
	if (launch.tracer)
		spare_cpu_use(false);
	sandbox_stop(&launch.sandbox);
	result->cpu_time = cpu_time(&result->memory) - result->cpu_time;
	drain(&launch);
	if (launch.tracer)
		tracer_free(launch.tracer);
	if (phase_watchers.ended)
		phase_watchers.ended(phase->shell ? NULL :
				     phase->trace ? phase->trace->trace :
						    &launch.own_trace);
	if (launch.tracer && !phase->trace)
		trace_free(&launch.own_trace);
	for (int i = 0; i < 2; i++) {
		close(launch.out[i]);
		close(launch.err[i]);
	}
	g_strfreev(launch.env);
	errno = launch.sandbox.error;
	if (errno)
		die(STATUS_INCONCLUSIVE, "%s: cannot %s: %m", name,
		    launch.sandbox.failed ?: "trace its calls");
	if (!launch.sandbox.exited && !result->end)
		die(STATUS_INCONCLUSIVE, "%s: its supervisor was killed", name);
	touched_remove_stand_ins();
	learn_from_phase(phase->kind, phase_succeeded(result));
}

int phase_status(const struct phase_result *result)
{
	return WIFSIGNALED(result->status) ? WTERMSIG(result->status) :
					     WEXITSTATUS(result->status);
}

char *phase_ending(const struct phase_result *result)
{
	if (result->end == PHASE_ENDED)
		return exit_phrase(result->status);
	return g_strdup_printf("was killed after %s",
			       format_duration(result->duration).text);
}

static char *advice(const struct scenario *scenario, enum phase_kind kind,
		    const struct phase_result *result)
{
	if (result->end == PHASE_TIMED_OUT)
		return g_strdup_printf("make it end, or raise --%s-timeout",
				       phase_names[kind]);
	if (phase_status(result) == 127 && !scenario->from)
		return g_strdup(
			"it starts in an empty folder, so name your programs by their whole path, or from $FICKLE_SCENARIO");
	return g_strdup(scenario->is_command && kind == PHASE_RUN ?
				"only a command that succeeds can be checked" :
				"the scenario is broken");
}

void phase_broken(const struct scenario *scenario, enum phase_kind kind,
		  const char *when, const struct phase_result *result)
{
	char *said = output_text(&result->output);
	char *ending = phase_ending(result);
	char *remedy = advice(scenario, kind, result);

	message("%s %s%s; %s", phase_name(scenario, kind), ending, when,
		remedy);
	for (char *line = strtok(said, "\n"); line; line = strtok(NULL, "\n"))
		fprintf(stderr, "  | %s\n", line);
	g_free(said);
	g_free(ending);
	g_free(remedy);
	exit(STATUS_USAGE);
}
