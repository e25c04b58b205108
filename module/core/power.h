/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps of a power cut that file and disk share. */
#ifndef FICKLE_POWER_H
#define FICKLE_POWER_H

#include "core/device.h"

/*
 * Under the store's lock, these change the power, and log, trace and count
 * that. Memory that was lacking to keep a unit is counted as starvation.
 */
void fickle_power_off(struct fickle_device *dev, u32 keep, u64 seed);
void fickle_power_on(struct fickle_device *dev);

#endif
