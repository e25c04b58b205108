// SPDX-License-Identifier: GPL-2.0-only
/* Accepts the findings that an earlier report, the baseline, already has. */
#include "report/finding.h"
#include "util/text.h"

static bool has_key(const struct report *report, const char *key)
{
	for (size_t i = 0; i < report->nr_findings; i++)
		if (finding_has_key(report->findings[i], key))
			return true;
	return false;
}

static bool has_suspect(const struct report *report, const char *suspect)
{
	for (size_t i = 0; i < report->nr_findings; i++)
		if (finding_has_suspect(report->findings[i], suspect))
			return true;
	return has_key(report, suspect);
}

/* Whether @report has the key of @finding, and puts it at no other place. */
static bool has_at_place(const struct report *report,
			 const struct finding *finding)
{
	bool found = false, elsewhere = false;

	for (size_t i = 0; i < report->nr_findings; i++) {
		const struct finding *known = report->findings[i];

		if (!finding_has_key(known, finding->key))
			continue;
		if (same_line(known->place, finding->place))
			return true;
		found = true;
		elsewhere |= !!known->place;
	}
	return found && !elsewhere;
}

/* The first of the other keys and suspects that @baseline lacks, or NULL. */
static const char *new_cause(const struct report *baseline,
			     const struct finding *finding)
{
	const struct finding *known = report_find(baseline, finding->key);
	const char *suspect;

	for (size_t i = 0; i < finding->other_keys.count; i++)
		if (!has_key(baseline, finding->other_keys.items[i]))
			return finding->other_keys.items[i];
	/* An entry that is only a key accepts whatever comes with that key. */
	if (known && !known->identity && !known->place &&
	    !finding_suspect(known, 0))
		return NULL;
	for (size_t i = 0; (suspect = finding_suspect(finding, i)); i++)
		if (!has_suspect(baseline, suspect))
			return suspect;
	return NULL;
}

static bool is_accepted(struct report *report, const struct finding *finding,
			const struct report *baseline)
{
	const char *cause = new_cause(baseline, finding);

	if (!has_key(baseline, finding->key))
		return false;
	if (cause)
		report_note(report, "the baseline has %s, but not with %s",
			    finding->key, cause);
	else if (!has_at_place(baseline, finding))
		report_note(report, "the baseline has %s, but not from %s",
			    finding->key, finding->place ?: "an unknown place");
	else
		return true;
	return false;
}

/* A finding without a place may have come from any, that of @known too. */
static bool occurs(const struct report *report, const struct finding *known)
{
	for (size_t i = 0; i < report->nr_findings; i++) {
		const struct finding *finding = report->findings[i];

		if ((finding_has_key(finding, known->key) ||
		     finding_has_key(known, finding->key)) &&
		    (!known->place || !finding->place ||
		     same_line(known->place, finding->place)))
			return true;
	}
	return false;
}

void report_apply_baseline(struct report *report, const struct report *baseline)
{
	uint64_t unjudged = 0;
	size_t gone = 0;

	for (size_t i = 0; i < report->nr_findings; i++) {
		struct finding *finding = report->findings[i];

		finding->accepted = is_accepted(report, finding, baseline);
		if (finding->accepted && finding->inconclusive)
			unjudged += finding->states;
	}
	if (unjudged && unjudged >= report->tried)
		report_inconclusive(report, "no state could be judged");
	for (size_t i = 0; i < baseline->nr_findings; i++)
		gone += !occurs(report, baseline->findings[i]);
	if (gone && !report->incomplete)
		report_note(report,
			    "%zu finding%s of the baseline did not occur", gone,
			    plural(gone));
}
