// SPDX-License-Identifier: GPL-2.0-only
/* Refuses a script that cannot be meant, and mends one that only looks odd. */
#include "check/run/script.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/run/workdir.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"
#include "util/units.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_MENDED (256 * MIB)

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
int script_check(const char *path, bool required)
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
		if (!required)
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
void script_mend(const char *path, const char *name)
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
