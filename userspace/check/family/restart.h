/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a program is meant to be started again on its own files. */
#ifndef CHECK_FAMILY_RESTART_H
#define CHECK_FAMILY_RESTART_H

#include "check/session.h"

/* Tries it without a fault, and sets @session->restarts. */
bool restart_applies(struct session *session);

#endif
