// SPDX-License-Identifier: GPL-2.0-only
/* A key is "FILESYSTEM/FAMILY/CLASS/CAUSE:PATTERN", and a suspect its last part. */
#include "check/old_baseline.h"

#include <glib.h>
#include <string.h>

#include "check/finding/causes.h"
#include "report/finding.h"

static const char *suspect_in(const char *key)
{
	for (int i = 0; i < 3 && key; i++)
		key = strchr(key + 1, '/');
	return key ? key + 1 : "";
}

static const char *pattern_in(const char *suspect)
{
	return strchr(suspect, ':') ?: ":";
}

static bool names_file(const struct finding *old, const char *suspect)
{
	const char *other;

	for (size_t i = 0; (other = finding_suspect(old, i)); i++)
		if (!strcmp(pattern_in(other), pattern_in(suspect)) ||
		    !strcmp(pattern_in(other), ":"))
			return true;
	return false;
}

static bool stands_for(const struct finding *old, const char *key)
{
	const char *was = suspect_in(old->key), *is = suspect_in(key);
	bool new_cause =
		g_str_has_prefix(is, causes[CAUSE_NOT_ATOMIC].key) ||
		g_str_has_prefix(is, causes[CAUSE_STILL_IN_FLIGHT].key);

	if (!*was || !*is || strncmp(old->key, key, is - key) != 0)
		return false;
	return !strcmp(was, causes[CAUSE_UNKNOWN].key) || !strcmp(was, is) ||
	       (g_str_has_prefix(is, was) && is[strlen(was)] == ':') ||
	       finding_has_suspect(old, is) ||
	       (new_cause && names_file(old, is));
}

/* It inferred writes from sizes, so it missed those that kept the size. */
static bool was_hidden(const struct finding *new, const char *suspect)
{
	g_autofree char *sign =
		g_strconcat(SUSPECT_OVERWRITTEN, pattern_in(suspect), NULL);

	return finding_has_suspect(new, sign);
}

static void update(struct finding *old, const struct finding *new)
{
	const char *suspect;

	for (size_t i = 0; i < new->other_keys.count; i++)
		if (stands_for(old, new->other_keys.items[i]))
			finding_add_key(old, new->other_keys.items[i]);
	if (!stands_for(old, new->key))
		return;
	finding_add_key(old, new->key);
	for (size_t i = 0; (suspect = finding_suspect(new, i)); i++)
		if (names_file(old, suspect) || was_hidden(new, suspect))
			finding_add_suspect(old, suspect);
}

void old_baseline_update(struct report *baseline, const struct report *report)
{
	for (size_t i = 0; i < baseline->nr_findings; i++)
		for (size_t j = 0; !baseline->findings[i]->identity &&
				   j < report->nr_findings;
		     j++)
			update(baseline->findings[i], report->findings[j]);
}
