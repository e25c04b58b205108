// SPDX-License-Identifier: GPL-2.0-only
/* Finds a scenario's programs and its user. */
#include "check/scenario.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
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
#include "util/text.h"
#include "util/units.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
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

static const char *skip_mark(const char *text)
{
	size_t length = strlen(BYTE_ORDER_MARK);

	return strncmp(text, BYTE_ORDER_MARK, length) ? text : text + length;
}

static const char *first_word(const char *text)
{
	text = skip_mark(text);
	return text + strspn(text, BLANKS);
}

static ssize_t read_start(const char *path, char *start, size_t room)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size;

	if (fd < 0)
		return -1;
	size = read(fd, start, room);
	close(fd);
	return size;
}

/* Refuses what the shell would be handed, and might well call a success. */
static int check_start(const char *path, enum phase_kind kind)
{
	char start[4 * KIB] = {};
	ssize_t size = read_start(path, start, sizeof(start) - 1);
	const char *word;

	if (size < 0)
		return fail(STATUS_USAGE,
			    "%s: %m; it must be a readable program", path);
	word = first_word(start);
	if (memchr(start, '\0', size) && strncmp(start, "#!", 2) != 0 &&
	    strncmp(start, ELFMAG, SELFMAG) != 0)
		return fail(
			STATUS_USAGE,
			"%s: neither a program nor plain text; save a script as UTF-8",
			path);
	if (word == start + size) {
		if (kind != PHASE_RUN && kind != PHASE_VERIFY)
			return 0;
		return fail(STATUS_USAGE, "%s: empty; it must be a program",
			    path);
	}
	if (!fnmatch("*.py", path, 0) && strncmp(word, "#!", 2) != 0)
		return fail(
			STATUS_USAGE,
			"%s: names no interpreter; make its first line #!/usr/bin/env python3",
			path);
	return 0;
}

/* A phase that is optional would otherwise be left out without a word. */
static int refuse_misnamed(const char *folder, const char *name)
{
	char *pattern = xasprintf("%s?(.@(sh|py|bash)?(.txt))", name);
	DIR *listing = opendir(folder);
	const struct dirent *entry;
	struct stat found;
	int status = 0;

	while (listing && !status && (entry = readdir(listing)))
		if (!fnmatch(pattern, entry->d_name,
			     FNM_EXTMATCH | FNM_CASEFOLD) &&
		    !fstatat(dirfd(listing), entry->d_name, &found, 0) &&
		    S_ISREG(found.st_mode))
			status = fail(
				STATUS_USAGE,
				"%s/%s: would not be run; name it %s, %s.sh or %s.py",
				folder, entry->d_name, name, name, name);
	if (listing)
		closedir(listing);
	free(pattern);
	return status;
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
		return status ?: check_start(path, kind);
	}
	return refuse_misnamed(scenario->folder, phase_names[kind]);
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
	if (command && !command[strspn(command, BLANKS)])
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

/* It may be meant, as in a here-document for a network protocol. */
static void warn_of_stray_crlf(const char *path, const char *text)
{
	const char *stray = strstr(text, "\r\n");
	size_t line = 1;

	if (!stray)
		return;
	for (; text < stray; text++)
		line += *text == '\n';
	warning("%s: line %zu ends in CRLF and the first does not, so the CR is kept; save the file with one kind of line end",
		path, line);
}

/* Returns whether it changed @text. The first line says how lines end. */
static bool mend_text(const char *path, char *text, size_t *size)
{
	const char *from = first_word(text), *newline;
	size_t old_size = *size;
	bool crlf, lone_cr;
	char *to = text;

	if (memchr(text, '\0', old_size))
		return false;
	/* The kernel looks for #! in the first two bytes alone. */
	if (strncmp(from, "#!", 2) != 0)
		from = skip_mark(text);
	newline = strchr(from, '\n');
	crlf = newline && newline > from && newline[-1] == '\r';
	lone_cr = !newline && strchr(from, '\r');
	if (newline && !crlf)
		warn_of_stray_crlf(path, text);
	for (; *from; from++) {
		if (lone_cr && *from == '\r')
			*to++ = '\n';
		else if (!crlf || *from != '\r' || from[1] != '\n')
			*to++ = *from;
	}
	*size = to - text;
	return lone_cr || *size != old_size;
}

static bool is_binary(const char *path)
{
	char start[4];

	return read_start(path, start, sizeof(start)) == sizeof(start) &&
	       !memcmp(start, "\177ELF", sizeof(start));
}

/* The copy takes the file's place, so that $0 still leads to the folder. */
static void mend_file(const char *path, const char *name)
{
	char *text, *copy;
	struct stat found;
	bool runnable;
	size_t size;
	int fd;

	runnable = !stat(path, &found) && (found.st_mode & 0005) == 0005;
	if (runnable && is_binary(path))
		return;
	if (read_file(path, MAX_MENDED, &text, &size)) {
		if (errno == EFBIG)
			die(STATUS_USAGE,
			    "%s: over the limit of %s for a script, or for a program that not everyone may run; try chmod a+rx",
			    path, format_exact_size(MAX_MENDED).text);
		die(STATUS_USAGE, "%s: %m; it must be a readable program",
		    path);
	}
	if (!mend_text(path, text, &size) && runnable) {
		free(text);
		return;
	}
	copy = xasprintf(CHECK_ROOT "/mended-%s", name);
	fd = open(copy, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700);
	if (fd < 0 || write_all(fd, text, size) || fchmod(fd, 0755) ||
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
