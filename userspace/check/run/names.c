// SPDX-License-Identifier: GPL-2.0-only
/* Matches file names against globs, and reduces them to patterns. */
#include "check/run/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "check/run/workdir.h"
#include "util/alloc.h"

static bool glob_matches(const char *typed, const char *path)
{
	const char *last = strrchr(path, '/');
	size_t size;
	bool matches;
	char *glob;

	if (!strncmp(typed, CHECK_WORK "/", strlen(CHECK_WORK "/")))
		typed += strlen(CHECK_WORK "/");
	while (!strncmp(typed, "./", 2))
		typed += 2;
	size = strlen(typed);
	glob = xstrndup(typed, size - (size && typed[size - 1] == '/'));
	matches = !fnmatch(glob, path, FNM_LEADING_DIR) ||
		  (last && !fnmatch(glob, last + 1, 0)) ||
		  (!strncmp(glob, "*/", 2) && !fnmatch(glob + 2, path, 0)) ||
		  (!strncmp(glob, "**/", 3) && !fnmatch(glob + 3, path, 0));
	free(glob);
	return matches;
}

bool name_matches(const char *path, const struct strlist *globs)
{
	for (size_t i = 0; i < globs->count; i++)
		if (glob_matches(globs->items[i], path))
			return true;
	return false;
}

bool name_is_interpreter(const char *program)
{
	return !fnmatch(
		"?(*/)@(python*|sh|bash|dash|perl|ruby|node|lua*|php|tclsh|java|.|source)",
		program, FNM_EXTMATCH);
}

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* How much of the start of a word is the same in every run. */
static size_t stable_part(const char *word, size_t size)
{
	size_t letters = strspn(word, LOWER UPPER);

	if (strspn(word, DIGITS "abcdef") == size && size >= 8)
		return 0;
	/* Mixed case after the first letter is the mark of mktemp. */
	if (strspn(word + 1, LOWER) + 1 < letters &&
	    strspn(word, UPPER) < letters)
		return 0;
	if (letters == size)
		return size;
	if (letters + strspn(word + letters, DIGITS) < size)
		return 0;
	return letters;
}

#define UUID_SHAPE "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

static bool starts_with_uuid(const char *text)
{
	for (const char *shape = UUID_SHAPE; *shape; shape++, text++)
		if (*shape == '-' ? *text != '-' : !isxdigit(*text))
			return false;
	return true;
}

static void put_part(FILE *out, const char *part, size_t size)
{
	const char *end = part + size;

	while (part < end) {
		size_t word = strspn(part, LOWER UPPER DIGITS), stable;

		if (!word) {
			fputc(*part++, out);
			continue;
		}
		if (starts_with_uuid(part)) {
			fputc('*', out);
			part += strlen(UUID_SHAPE);
			continue;
		}
		if (!strncmp(part, "tmp", 3) && part + 3 < end) {
			fputs("tmp*", out);
			return;
		}
		stable = stable_part(part, word);
		fwrite(part, 1, stable, out);
		if (stable < word)
			fputc('*', out);
		part += word;
	}
}

static const char *make_pattern(const char *path)
{
	g_autofree char *pattern = NULL;
	size_t size;
	FILE *out = xmemstream(&pattern, &size);

	for (bool top = true; *path; top = false) {
		size_t part = strcspn(path, "/");

		/* Folders that fan out by a hash, such as objects/3f. */
		if (!top && part == 2 && path[2] && isxdigit(path[0]) &&
		    isxdigit(path[1]))
			fputc('*', out);
		else
			put_part(out, path, part);
		path += part;
		if (*path)
			fputc(*path++, out);
	}
	xmemstream_close(out);
	return g_intern_string(pattern);
}

const char *name_pattern(const char *path)
{
	static GHashTable *known;
	const char *pattern;

	if (!known)
		known = g_hash_table_new(g_str_hash, g_str_equal);
	path = path ?: "";
	pattern = g_hash_table_lookup(known, path);
	if (!pattern) {
		pattern = make_pattern(path);
		g_hash_table_insert(known, (char *)g_intern_string(path),
				    (char *)pattern);
	}
	return pattern;
}
