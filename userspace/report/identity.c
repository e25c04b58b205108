// SPDX-License-Identifier: GPL-2.0-only
/* The one matcher of findings. */
#include "report/identity.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

#include "util/text.h"

const char *name_file(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon ? colon + 1 : "";
}

static bool fits(const char *known, const char *found)
{
	return !strcmp(known, found) ||
	       (strstr(known, "@(") &&
		!fnmatch(known, found, FNM_EXTMATCH | FNM_NOESCAPE));
}

static bool cause_fits(const char *known, const char *found)
{
	g_autofree char *a = g_strndup(known, strcspn(known, ":"));
	g_autofree char *b = g_strndup(found, strcspn(found, ":"));

	return fits(a, b);
}

static bool file_fits(const char *known, const char *found)
{
	return fits(name_file(known), name_file(found));
}

static bool name_fits(const char *known, const char *found)
{
	return file_fits(known, found) && cause_fits(known, found);
}

static bool any(const struct strlist *known,
		bool (*test)(const char *known, const char *found),
		const char *found)
{
	for (size_t i = 0; i < known->count; i++)
		if (test(known->items[i], found))
			return true;
	return false;
}

bool identity_has_name(const struct identity *known, const char *name)
{
	return any(&known->names, name_fits, name);
}

bool identity_has_file(const struct identity *known, const char *file)
{
	for (size_t i = 0; i < known->names.count; i++)
		if (fits(name_file(known->names.items[i]), file))
			return true;
	return false;
}

/* Which causes are seen beside the likeliest varies from run to run; the files do not. */
bool identity_has_suspect(const struct identity *known,
			  const struct identity *found, const char *suspect)
{
	if (identity_has_file(known, name_file(suspect)))
		return true;
	for (size_t i = 0; i < known->suspects.count; i++)
		if (!strcmp(name_file(known->suspects.items[i]),
			    name_file(suspect)))
			return true;
	for (size_t i = 0; i < found->suspects.count; i++)
		if (file_fits(suspect, found->suspects.items[i]) &&
		    any(&known->suspects, name_fits, found->suspects.items[i]))
			return true;
	return false;
}

bool identity_matches(const struct identity *known, enum identity_age age,
		      const struct identity *found)
{
	bool placed = known->place && found->place;

	if (age == IDENTITY_SAME_RUN && (known->site || found->site))
		return same_line(known->site, found->site);
	if (placed && !same_line(known->place, found->place))
		return false;
	for (size_t i = 0; i < found->names.count; i++)
		if (any(&known->names, placed ? cause_fits : name_fits,
			found->names.items[i]))
			return true;
	return false;
}
