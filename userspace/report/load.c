// SPDX-License-Identifier: GPL-2.0-only
/* Reads report.json back. Members that it does not know are passed over. */
#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/baseline_text.h"
#include "report/schema.h"
#include "report/upgrade.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"

#define MAX_REPORT_SIZE (256 * MIB)
#define UTF8_BOM "\xef\xbb\xbf"

/*
 * The readers return NULL, or a new string that says what is wrong, which each
 * caller prefixes with its part of the path: ".findings[2].key is missing".
 */
static char *read_record(const struct schema *schema, void *record,
			 struct json_object *json);

static char *expect(struct json_object *json, enum json_type type)
{
	if (json_object_is_type(json, type))
		return NULL;
	return xasprintf(" is not of type %s", json_type_to_name(type));
}

static char *read_text(char **text, struct json_object *json, bool one_line)
{
	char *flaw = expect(json, json_type_string), *block;

	if (flaw)
		return flaw;
	block = text_block(json_object_get_string(json),
			   json_object_get_string_len(json));
	*text = one_line ? text_line(block) : xstrdup(block);
	free(block);
	return NULL;
}

static char *read_count(uint64_t *count, struct json_object *json)
{
	if (!json_object_is_type(json, json_type_int) ||
	    json_object_get_int64(json) < 0)
		return xstrdup(" is not a whole number of 0 or more");
	*count = json_object_get_uint64(json);
	return NULL;
}

static char *read_enum(unsigned int *value, const char *const *names,
		       struct json_object *json)
{
	for (unsigned int i = 0; names[i]; i++) {
		if (!strcmp(names[i], json_object_get_string(json))) {
			*value = i;
			return NULL;
		}
	}
	return xasprintf(" has the unknown value '%.40s'",
			 json_object_get_string(json));
}

static char *read_element(void *record, const struct member *member,
			  struct json_object *json)
{
	char *line = NULL, *flaw;

	if (member->type == MEMBER_LIST)
		return read_record(member->element, list_append(record, member),
				   json);
	flaw = read_text(&line, json, false);
	if (!flaw)
		strlist_add(member_at(record, member), line);
	free(line);
	return flaw;
}

static char *read_array(void *record, const struct member *member,
			struct json_object *json)
{
	if (!json_object_is_type(json, json_type_array))
		return expect(json, json_type_array);
	for (size_t i = 0; i < json_object_array_length(json); i++) {
		char *flaw = read_element(record, member,
					  json_object_array_get_idx(json, i));

		if (flaw) {
			char *placed = xasprintf("[%zu]%s", i, flaw);

			free(flaw);
			return placed;
		}
	}
	return NULL;
}

static char *read_absent(void *at, const struct member *member)
{
	if (member->required || member->type == MEMBER_NAME)
		return xstrdup(" is missing");
	if (member->type == MEMBER_POSITION)
		*(int64_t *)at = REPORT_UNKNOWN;
	else if (member->type == MEMBER_EXTRA)
		*(struct json_object **)at = json_new_object();
	return NULL;
}

static char *read_member(void *record, const struct member *member,
			 struct json_object *json)
{
	void *at = member_at(record, member);

	if (!json)
		return read_absent(at, member);
	switch (member->type) {
	case MEMBER_TEXT:
	case MEMBER_NAME:
		return read_text(at, json, member->type == MEMBER_NAME);
	case MEMBER_COUNT:
	case MEMBER_POSITION:
		return read_count(at, json);
	case MEMBER_BOOL:
		*(bool *)at = json_object_get_boolean(json);
		return expect(json, json_type_boolean);
	case MEMBER_ENUM:
		return read_enum(at, member->names, json);
	case MEMBER_EXTRA:
		*(struct json_object **)at = json_object_get(json);
		return expect(json, json_type_object);
	case MEMBER_RECORD:
		return read_record(member->element, at, json);
	default:
		return read_array(record, member, json);
	}
}

static char *read_record(const struct schema *schema, void *record,
			 struct json_object *json)
{
	if (!json_object_is_type(json, json_type_object))
		return expect(json, json_type_object);
	for (const struct member *member = schema->members; member->name;
	     member++) {
		char *flaw =
			read_member(record, member,
				    json_object_object_get(json, member->name));

		if (flaw) {
			char *placed = xasprintf(".%s%s", member->name, flaw);

			free(flaw);
			return placed;
		}
	}
	return NULL;
}

static size_t line_at(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset; i++)
		line += text[i] == '\n';
	return line;
}

static struct json_object *parse(const char *path, const char *text,
				 size_t size)
{
	struct json_tokener *parser = xcheck(json_tokener_new());
	enum json_tokener_error error;
	struct json_object *json;
	size_t end;

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT);
	json = json_tokener_parse_ex(parser, text, (int)size);
	error = json_tokener_get_error(parser);
	end = json_tokener_get_parse_end(parser);
	json_tokener_free(parser);

	if (json && end == size)
		return json;
	json_object_put(json);
	if (error == json_tokener_continue)
		message("%s: %s; write it again with --out", path,
			size ? "cut short" : "empty");
	else
		message("%s: not JSON (line %zu: %s); name a report.json written by --out",
			path, line_at(text, end),
			error ? json_tokener_error_desc(error) :
				"unexpected data");
	return NULL;
}

static bool format_is_known(const char *path, struct json_object *json)
{
	struct json_object *member = json_object_object_get(json, "format");
	int64_t format = json_object_get_int64(member);

	if (!json_object_is_type(member, json_type_int) || format < 1)
		message("%s: not a fickle report: it has no format number; name a report.json written by --out",
			path);
	else if (format > REPORT_FORMAT)
		message("%s: format %" PRId64
			" is newer than this fickle reads (%d); upgrade fickle",
			path, format, REPORT_FORMAT);
	else
		return true;
	return false;
}

struct report *report_from_json(const char *path, struct json_object *json,
				const char *tool)
{
	struct report *report = xcalloc(1, sizeof(*report));
	char *flaw = read_record(&report_schema, report, json);

	if (flaw)
		message("%s: damaged: %s; write it again with --out", path,
			flaw + 1);
	else if (tool && strcmp(tool, report->tool) != 0)
		message("%s: a report of 'fickle %s'; name one of 'fickle %s'",
			path, report->tool, tool);
	else
		return report;
	free(flaw);
	report_free(report);
	return NULL;
}

static struct report *from_text(const char *path, const char *text, size_t size,
				const char *tool)
{
	struct json_object *json = parse(path, text, size);
	struct report *report = NULL;

	if (json && format_is_known(path, json))
		report = report_from_json(path, json, tool);
	if (report)
		report_upgrade(report);
	json_object_put(json);
	return report;
}

/* Editors and PowerShell mark a file's encoding. Returns NULL after a message. */
static char *read_as_utf8(const char *path, size_t *size)
{
	g_autofree char *data = NULL;
	size_t mark = strlen(UTF8_BOM);
	char *text;

	if (read_file(path, MAX_REPORT_SIZE, &data, size)) {
		if (errno == EFBIG)
			message("%s: over the limit of %llu MiB for a report; name a report.json written by --out",
				path, MAX_REPORT_SIZE / MIB);
		else
			message("%s: %m; name a report.json written by --out",
				path);
		return NULL;
	}
	if (g_str_has_prefix(data, UTF8_BOM)) {
		*size -= mark;
		memmove(data, data + mark, *size + 1);
	}
	if (!g_str_has_prefix(data, "\xff\xfe") &&
	    !g_str_has_prefix(data, "\xfe\xff"))
		return g_steal_pointer(&data);
	text = g_convert(data, (gssize)*size, "UTF-8", "UTF-16", NULL, size,
			 NULL);
	if (!text)
		message("%s: damaged UTF-16; save it as UTF-8", path);
	return text;
}

static struct report *load(const char *given, const char *tool, bool baseline)
{
	g_autofree char *path = g_file_test(given, G_FILE_TEST_IS_DIR) ?
					xasprintf("%s/report.json", given) :
					xstrdup(given);
	size_t size;
	g_autofree char *text = read_as_utf8(path, &size);

	if (!text)
		return NULL;
	if (!baseline || g_str_has_suffix(path, ".json") ||
	    text[strspn(text, " \t\r\n")] == '{')
		return from_text(path, text, size, tool);
	if (g_utf8_validate_len(text, size, NULL))
		return baseline_from_text(path, text, tool);
	message("%s: not UTF-8 text; save it as that, or name a baseline.txt written by --out",
		path);
	return NULL;
}

struct report *report_load(const char *path, const char *tool)
{
	return load(path, tool, false);
}

struct report *report_load_baseline(const char *path, const char *tool)
{
	return load(path, tool, true);
}
