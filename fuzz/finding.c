// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer target: a finding's file is refused, or lies wholly within its bytes. */
#include "finding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct finding_file raw = { .archive = { (const char *)data, size } };

	finding_file_parse(&raw);
	finding_survives(data, size);
	return 0;
}
