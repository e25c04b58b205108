/* SPDX-License-Identifier: GPL-2.0-only */
/* The disks of a check, and the phases that run on them. */
#ifndef CHECK_GUEST_RIG_H
#define CHECK_GUEST_RIG_H

#include <fickle.h>

#include "check/guest/filesystems.h"
#include "check/guest/phase.h"
#include "check/plan/history.h"
#include "util/macros.h"

struct rig {
	const struct scenario *scenario;
	struct disk_spec spec;
	uint64_t limits[NR_PHASES]; /* of each phase's time */
	uint64_t log_limit;
	struct fickle_dev *base; /* as setup left it */
	struct fickle_dev *scratch; /* each state in its turn */
	struct fickle_dev *mounted; /* on CHECK_MOUNT; or NULL */
};

/* Ends the program if @result, from libfickle, is an error. */
int64_t rig_must(int64_t result, const char *what);

/* Needs @scenario and @spec. The disks start empty. */
void rig_open(struct rig *rig);
void rig_close(struct rig *rig);

struct fickle_dev *rig_new_disk(const struct rig *rig);
void rig_copy(struct fickle_dev *to, struct fickle_dev *from,
	      enum fickle_view view);

/* Makes the filesystem on the base and runs setup, which must succeed. */
void rig_set_up(struct rig *rig);

/* Returns 0 if the work folder is there, or a negative errno. */
int rig_mount(struct rig *rig, struct fickle_dev *disk);
void rig_unmount(struct rig *rig);
/* Whether the mounted filesystem still takes changes. It syncs nothing. */
bool rig_is_writable(void);

/* Mounts a copy of the base on @disk, lets it settle and starts its log. */
void rig_begin_run(struct rig *rig, struct fickle_dev *disk,
		   unsigned int flags);
void rig_start_log(struct rig *rig, struct fickle_dev *disk,
		   unsigned int flags);
/* Fills in the rest of @phase, and runs it with its output in the log. */
void rig_run(struct rig *rig, struct phase *phase, struct phase_result *result);
/* Seals the log and completes @history. False if the log had overflowed. */
bool rig_end_run(struct rig *rig, struct history *history);

/* Sets what $FICKLE_ACKS holds. */
void rig_set_acks(const char *text, size_t size);
void rig_phase(struct rig *rig, enum phase_kind kind,
	       struct phase_result *result);

/* Says how a phase that had to succeed did not, and ends with status 2. */
void rig_broken(enum phase_kind kind, const char *when,
		const struct phase_result *result) __noreturn;

/* What the module may still allocate. */
uint64_t rig_free_memory(void);

#endif
