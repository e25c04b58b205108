// SPDX-License-Identifier: GPL-2.0-only
/* Without this, the mistake would show only once a VM has started. */
#include "check/run/reach.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

#include "check/run/names.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/macros.h"
#include "util/message.h"
#include "util/text.h"

/* Words after which the program is still to come. */
#define PREFIXES \
	"@(exec|env|nice|stdbuf|timeout|if|then|do|!|-*|+([0-9.sm])|[A-Za-z_]*=*)"

static bool fits(const char *pattern, const char *word)
{
	return !fnmatch(pattern, word, FNM_EXTMATCH);
}

static bool holds(const char *folder, const char *word)
{
	g_autofree char *path = g_build_filename(folder, word, NULL);

	return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool is_out_of_reach(const struct scenario *scenario, const char *word)
{
	return word && word[0] != '/' && holds(scenario->folder, word) &&
	       !(scenario->from && holds(scenario->from, word));
}

/* The program of a simple command, its script, or its standard input. */
static const char *find_in_words(const struct scenario *scenario, char **words)
{
	g_autofree char *on_path = NULL;
	char **word;

	for (word = words; *word; word++)
		if (**word == '<' &&
		    is_out_of_reach(scenario, (*word)[1] ? *word + 1 : word[1]))
			return (*word)[1] ? *word + 1 : word[1];
	for (word = words; *word && fits(PREFIXES, *word); word++)
		continue;
	if (*word && name_is_interpreter(*word)) {
		/* An option with a value, such as -c, ends the search. */
		while (*++word && fits("-@(+([uBExw])|jar)", *word))
			continue;
	} else if (*word && !strchr(*word, '/')) {
		on_path = g_find_program_in_path(*word);
	}
	return !on_path && is_out_of_reach(scenario, *word) ? *word : NULL;
}

/* Sets *@first if nothing runs before the word that it returns. */
static char *find_in_text(const struct scenario *scenario, const char *text,
			  bool *first)
{
	g_auto(GStrv) parts = g_strsplit_set(text, ";&|\n", 0);

	*first = true;
	for (char **part = parts; *part; part++) {
		g_auto(GStrv) words = NULL;
		const char *word;

		if (!g_shell_parse_argv(*part, NULL, &words, NULL)) {
			*first = false;
			continue;
		}
		word = find_in_words(scenario, words);
		if (word || !strcmp(words[0], "cd"))
			return g_strdup(word);
		*first = false;
	}
	return NULL;
}

static char *text_of(const struct scenario *scenario, enum phase_kind kind)
{
	char *text = NULL;

	if (scenario->commands[kind] || !scenario->files[kind] ||
	    read_file(scenario->files[kind], MIB, &text, NULL))
		return xstrdup(scenario->commands[kind] ?: "");
	return text;
}

/* Whether this phase or an earlier one may have fetched or made the file. */
static bool may_be_brought(const struct scenario *scenario,
			   enum phase_kind kind, const char *name)
{
	for (int earlier = 0; earlier <= (int)kind; earlier++) {
		g_autofree char *text = text_of(scenario, earlier);
		const char *mention = strstr(text, name);

		if (earlier == (int)kind)
			return mention && strstr(mention + 1, name) &&
			       (strstr(text, "cp ") || strstr(text, "ln "));
		if (mention || strstr(text, "cp -") || strstr(text, "*"))
			return true;
	}
	return false;
}

static int check_phase(const struct scenario *scenario, enum phase_kind kind)
{
	g_autofree char *text = text_of(scenario, kind);
	bool first;
	g_autofree char *word = find_in_text(scenario, text, &first);
	g_autofree char *quoted = NULL, *advice = NULL;
	const char *name;

	if (!word)
		return 0;
	name = word + (g_str_has_prefix(word, "./") ? 2 : 0);
	if (may_be_brought(scenario, kind, name))
		return 0;
	quoted = text_shell_word(name);
	advice = xasprintf(
		"%s: %s is in %s, but commands start in %s; write %s/%s%s",
		phase_name(scenario, kind), word, scenario->folder,
		scenario->from ? "a copy of another folder" : "an empty folder",
		scenario->is_command && kind == PHASE_RUN ?
			"\"$PWD\"" :
			"\"$FICKLE_SCENARIO\"",
		quoted,
		scenario->from ? "" : ", or copy the folder with --from");
	/* It is certain only if nothing has run that could make the file. */
	if (first && scenario->commands[kind] &&
	    (kind == PHASE_SETUP ||
	     (kind == PHASE_RUN && !scenario_has(scenario, PHASE_SETUP))))
		return fail(STATUS_USAGE, "%s", advice);
	warning("%s", advice);
	return 0;
}

int reach_check(const struct scenario *scenario)
{
	for (int kind = 0; kind < NR_PHASES; kind++)
		if (check_phase(scenario, kind))
			return STATUS_USAGE;
	return 0;
}
