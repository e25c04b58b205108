/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns rejected states into findings: one for each cause. */
#ifndef CHECK_FINDINGS_H
#define CHECK_FINDINGS_H

#include "check/session.h"
#include "check/timeline.h"

/* A rejected state, and all that a finding tells about it. */
struct suspect {
	enum family family;
	const char *stage; /* in the key: the family's name, or "recovery" */
	const struct judgement *judgement;
	struct evidence evidence;
	struct diagnosis diagnosis;
	struct timeline timeline;
	const char *acks;
	size_t acks_size;

	/* Needed only by findings_add(). */
	const char *description; /* of the fault */
	const char *last_event;
	const struct phase_result *run;
	struct fickle_dev *disk; /* holds what replay starts from */
	const struct fault *rerun; /* what replay must do to it first; or NULL */
};

/* Fills in the diagnosis; @trial, if the power was cut, lets it see the files. */
void suspect_diagnose(struct session *session, struct suspect *suspect,
		      const struct trial *trial);

/* The finding that has this suspect's cause, or NULL. */
struct finding *findings_find(struct session *session,
			      const struct suspect *suspect);

/*
 * Where to keep the finding of suspects that agree in every fact of their
 * diagnoses, so that only the first needs shrinking. Starts as 0; from 1, it
 * indexes the report's findings. It lasts until the next call.
 */
uint64_t *findings_group(struct session *session,
			 const struct suspect *suspect);

/* Counts it in its finding, which is made and saved if it is new. */
struct finding *findings_add(struct session *session,
			     const struct suspect *suspect);

#endif
