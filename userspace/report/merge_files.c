// SPDX-License-Identifier: GPL-2.0-only
/* Merges reports whose findings have their files in one folder. */
#include <stdlib.h>
#include <unistd.h>

#include "report/finding.h"
#include "util/alloc.h"

void report_merge_in_folder(struct report *whole, struct report *part,
			    const char *folder)
{
	for (size_t i = 0; i < part->nr_findings && folder; i++) {
		struct finding *finding = part->findings[i];
		struct finding *known =
			report_find(whole, finding_name(finding));
		char *path;

		/* The one that the merge drops loses its file. */
		if (known && known->inconclusive && !finding->inconclusive)
			finding = known;
		if (!known || !finding->replay)
			continue;
		path = xasprintf("%s/%s", folder, finding->replay);
		unlink(path);
		free(path);
		free(finding->replay);
		finding->replay = NULL;
	}
	report_merge(whole, part);
}
