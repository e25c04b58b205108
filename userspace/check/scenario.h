/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs that make up a check, from a folder or from flags. */
#ifndef CHECK_SCENARIO_H
#define CHECK_SCENARIO_H

#include <stdbool.h>
#include <sys/types.h>

enum phase_kind {
	PHASE_SETUP,
	PHASE_RUN,
	PHASE_VERIFY,
	PHASE_REPAIR,
	NR_PHASES
};

extern const char *const phase_names[NR_PHASES];

struct scenario {
	/* Given by the user; each may be NULL. A command wins over a file. */
	const char *commands[NR_PHASES];
	const char *user;

	/* Set by scenario_load(). */
	char *folder; /* absolute; without one, the working directory */
	bool has_folder;
	char *files[NR_PHASES];
	uid_t uid;
	gid_t gid;
	gid_t groups[64];
	int nr_groups;
	char *login, *home;
};

/* @folder may be NULL. Returns 0, or STATUS_USAGE after a message. */
int scenario_load(struct scenario *scenario, const char *folder);

static inline bool scenario_has(const struct scenario *scenario,
				enum phase_kind kind)
{
	return scenario->commands[kind] || scenario->files[kind];
}

/*
 * Covers scripts that cannot run as they were saved (CRLF, a byte order mark,
 * no run bit) with mended copies. Call it in the check's own mount namespace.
 */
void scenario_mend(const struct scenario *scenario);

#endif
