// SPDX-License-Identifier: GPL-2.0-only
/* A finding's file: the arguments of check-loop that play its case again. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "loop/replay.h"
#include "util/alloc.h"
#include "util/file.h"

#define FORMAT 1
#define SUFFIX ".loop"
#define MAX_SIZE (16 * MIB)

static char *format_replay(const struct loop_spec *spec, const char *name)
{
	struct json_object *root = json_new_object();
	struct json_object *command;
	char *text;

	json_set_count(root, "format", FORMAT);
	json_set_text(root, "tool", LOOP_TOOL);
	json_set_text(root, "case", name);
	json_set_count(root, "seed", spec->seed);
	json_set_count(root, "in_fd", spec->in_fd);
	json_set_count(root, "out_fd", spec->out_fd);
	json_set_count(root, "patience_ns", spec->patience);
	json_set_count(root, "timeout_ns", spec->timeout);
	command = json_set(root, "command", json_new_array());
	/* Byte for byte: these are to be run, not shown. */
	for (char *const *word = spec->argv; *word; word++)
		json_append(command, xcheck(json_object_new_string(*word)));
	text = json_format(root);
	json_object_put(root);
	return text;
}

int loop_save_replays(const struct loop_spec *spec, struct report *report,
		      const char *folder)
{
	int status = 0;

	for (size_t i = 0; i < report->nr_findings && !status; i++) {
		struct finding *finding = report->findings[i];
		char *text = format_replay(spec, finding->case_name);
		char *path;

		finding->replay = xasprintf("%s-%s" SUFFIX, finding->case_name,
					    finding->class);
		path = xasprintf("%s/%s", folder, finding->replay);
		if (write_file_atomic(path, text, strlen(text)))
			status = fail(
				STATUS_USAGE,
				"%s: cannot write it: %m; choose another --out",
				path);
		free(path);
		free(text);
	}
	return status;
}

static struct json_object *member(struct json_object *root, const char *key,
				  enum json_type type)
{
	struct json_object *value = json_object_object_get(root, key);

	return json_object_is_type(value, type) ? value : NULL;
}

/* NULL unless it is JSON that check-loop wrote. */
static struct json_object *parse(const char *path)
{
	struct json_object *root, *tool;
	struct stat file;
	char *text;

	/* Looking must not use up a pipe that holds another tool's finding. */
	if (stat(path, &file) || !S_ISREG(file.st_mode) ||
	    read_file(path, MAX_SIZE, &text, NULL))
		return NULL;
	root = json_tokener_parse(text);
	free(text);
	tool = member(root, "tool", json_type_string);
	if (tool && !strcmp(json_object_get_string(tool), LOOP_TOOL))
		return root;
	json_object_put(root);
	return NULL;
}

bool loop_is_replay(const char *path)
{
	const char *suffix = strrchr(path, '.');
	struct json_object *root = parse(path);
	struct stat file;

	if (root) {
		json_object_put(root);
		return true;
	}
	return suffix && !strcmp(suffix, SUFFIX) && !stat(path, &file);
}

static bool add_arguments(struct json_object *root, struct strlist *arguments)
{
	static const struct {
		const char *key, *option, *unit;
	} numbers[] = {
		{ "seed", "seed", "" },
		{ "in_fd", "in-fd", "" },
		{ "out_fd", "out-fd", "" },
		{ "patience_ns", "patience", "ns" },
		{ "timeout_ns", "timeout", "ns" },
	};
	struct json_object *name = member(root, "case", json_type_string);
	struct json_object *command = member(root, "command", json_type_array);

	if (!name || !command)
		return false;
	strlist_addf(arguments, "--case=%s", json_object_get_string(name));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct json_object *value =
			member(root, numbers[i].key, json_type_int);

		if (!value)
			return false;
		strlist_addf(arguments, "--%s=%" PRIu64 "%s", numbers[i].option,
			     json_object_get_uint64(value), numbers[i].unit);
	}
	strlist_add(arguments, "--");
	for (size_t i = 0; i < json_object_array_length(command); i++) {
		struct json_object *word =
			json_object_array_get_idx(command, i);

		if (!json_object_is_type(word, json_type_string))
			return false;
		strlist_add(arguments, json_object_get_string(word));
	}
	return true;
}

int loop_load_replay(const char *path, struct strlist *arguments)
{
	struct json_object *root = parse(path);
	int format = json_object_get_int(member(root, "format", json_type_int));
	int status = 0;

	if (format > FORMAT)
		status = fail(
			STATUS_USAGE,
			"%s: a newer fickle wrote it (format %d); use that one",
			path, format);
	else if (format != FORMAT || !add_arguments(root, arguments))
		status = fail(
			STATUS_USAGE,
			"%s: not a whole finding of check-loop; name a " SUFFIX
			" file that its --out wrote",
			path);
	json_object_put(root);
	return status;
}
