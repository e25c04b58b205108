/* SPDX-License-Identifier: GPL-2.0-only */
/* Exit statuses. */
#ifndef UTIL_STATUS_H
#define UTIL_STATUS_H

enum status {
	STATUS_OK = 0,
	STATUS_FINDINGS = 1,
	STATUS_USAGE = 2, /* or a broken scenario */
	STATUS_INCONCLUSIVE = 3,
	STATUS_VM_FAILED = 125, /* "fickle vm" only */
};

#endif
