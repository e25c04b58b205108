/* SPDX-License-Identifier: GPL-2.0-only */
/* The release number. Packaging and the manual read it from here. */
#ifndef UTIL_VERSION_H
#define UTIL_VERSION_H

#define FICKLE_VERSION "0.2.0"

#endif
