// SPDX-License-Identifier: GPL-2.0-only
/* Finds a scenario's programs and its user. */
#include "check/scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/plan/names.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"
#include "util/units.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_MENDED (256 * MIB)

const char *const phase_names[NR_PHASES] = { "setup", "run", "verify",
					     "repair" };

static int find_folder(struct scenario *scenario, const char *folder)
{
	struct stat found;

	scenario->has_folder = folder;
	scenario->folder = realpath(folder ?: ".", NULL);
	if (!scenario->folder || stat(scenario->folder, &found))
		return fail(STATUS_USAGE,
			    "%s: %m; name a folder that holds run and verify",
			    folder ?: ".");
	if (!S_ISDIR(found.st_mode))
		return fail(
			STATUS_USAGE,
			"%s: not a folder; name the folder that holds run and verify",
			folder);
	return 0;
}

/* Takes NAME, or else a script NAME.sh or NAME.py. */
static int find_file(struct scenario *scenario, enum phase_kind kind)
{
	static const char *const endings[] = { "", ".sh", ".py" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		char *path = xasprintf("%s/%s%s", scenario->folder,
				       phase_names[kind], endings[i]);
		struct stat found;
		int status = 0;

		if (lstat(path, &found) && errno == ENOENT) {
			free(path);
			continue;
		}
		if (stat(path, &found) || access(path, R_OK))
			status = fail(STATUS_USAGE,
				      "%s: %m; it must be a readable program",
				      path);
		else if (!S_ISREG(found.st_mode))
			status = fail(STATUS_USAGE,
				      "%s: not a file; it must be a program",
				      path);
		scenario->files[kind] = path;
		return status;
	}
	return 0;
}

static int find_user(struct scenario *scenario)
{
	const struct passwd *entry = getpwnam(scenario->user);
	uint64_t number;

	if (!entry && !parse_count(scenario->user, &number) &&
	    number < UINT32_MAX) {
		entry = getpwuid(number);
		scenario->uid = number;
		scenario->gid = number;
		if (!entry)
			return 0;
	}
	if (!entry)
		return fail(STATUS_USAGE,
			    "--user %s: no such user; try 'nobody'",
			    scenario->user);
	scenario->uid = entry->pw_uid;
	scenario->gid = entry->pw_gid;
	scenario->login = xstrdup(entry->pw_name);
	scenario->home = xstrdup(entry->pw_dir);
	scenario->nr_groups = ARRAY_SIZE(scenario->groups);
	if (getgrouplist(scenario->login, scenario->gid, scenario->groups,
			 &scenario->nr_groups) < 0)
		scenario->nr_groups = ARRAY_SIZE(scenario->groups);
	return 0;
}

static int require(const struct scenario *scenario, enum phase_kind kind)
{
	const char *name = phase_names[kind];
	const char *command = scenario->commands[kind];

	/* Usually an unset variable, and the shell would call it a success. */
	if (command && !command[strspn(command, " \t\r\n")])
		return fail(STATUS_USAGE, "--%s is empty; give it a command",
			    name);
	if (scenario_has(scenario, kind))
		return 0;
	if (scenario->has_folder)
		return fail(STATUS_USAGE,
			    "%s: no program named %s; add one, or give --%s",
			    scenario->folder, name, name);
	return fail(STATUS_USAGE,
		    "no %s command; give --%s, or a scenario's folder", name,
		    name);
}

int scenario_load(struct scenario *scenario, const char *folder)
{
	if (find_folder(scenario, folder))
		return STATUS_USAGE;
	for (int kind = 0; folder && kind < NR_PHASES; kind++)
		if (!scenario->commands[kind] && find_file(scenario, kind))
			return STATUS_USAGE;
	if (require(scenario, PHASE_RUN) || require(scenario, PHASE_VERIFY))
		return STATUS_USAGE;
	return scenario->user ? find_user(scenario) : 0;
}

/* Returns the new size. Only a file whose first line ends so is CRLF text. */
static size_t mend_text(char *text, size_t size)
{
	const char *newline = memchr(text, '\n', size);
	bool crlf = newline && newline > text && newline[-1] == '\r';
	size_t from = 0, to = 0;

	if (memchr(text, '\0', size))
		return size;
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		from = strlen(BYTE_ORDER_MARK);
	for (; from < size; from++)
		if (!crlf || text[from] != '\r' || text[from + 1] != '\n')
			text[to++] = text[from];
	return to;
}

static bool is_runnable_binary(const char *path, bool runnable)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[4] = {};

	if (fd < 0)
		return false;
	runnable &= read(fd, start, sizeof(start)) == sizeof(start);
	close(fd);
	return runnable && !memcmp(start, "\177ELF", sizeof(start));
}

/* The copy takes the file's place, so that $0 still leads to the folder. */
static void mend_file(const char *path, const char *name)
{
	size_t size, mended;
	char *text, *copy;
	struct stat found;
	bool runnable;
	int fd;

	runnable = !stat(path, &found) && (found.st_mode & 0005) == 0005;
	if (is_runnable_binary(path, runnable))
		return;
	if (read_file(path, MAX_MENDED, &text, &size))
		die(STATUS_USAGE, "%s: %m; it must be a readable program",
		    path);
	if (!strncmp(text, "\xff\xfe", 2) || !strncmp(text, "\xfe\xff", 2))
		die(STATUS_USAGE, "%s: saved as UTF-16; save it as UTF-8",
		    path);
	mended = mend_text(text, size);
	if (runnable && mended == size) {
		free(text);
		return;
	}
	copy = xasprintf(CHECK_ROOT "/mended-%s", name);
	fd = open(copy, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
	if (fd < 0 || write_all(fd, text, mended) || fchmod(fd, 0755) ||
	    close(fd) || mount(copy, path, NULL, MS_BIND, NULL))
		die(STATUS_USAGE,
		    "%s: has CRLF line ends or no run bit, and no copy can stand in (%m); mend the file",
		    path);
	free(copy);
	free(text);
}

void scenario_mend(const struct scenario *scenario)
{
	for (int kind = 0; kind < NR_PHASES; kind++)
		if (scenario->files[kind])
			mend_file(scenario->files[kind], phase_names[kind]);
}
