/* SPDX-License-Identifier: MIT */
/* libfickle: drive fickle's devices from C. */
#ifndef FICKLE_H
#define FICKLE_H

#include <linux/fickle.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A function that can fail returns a negative errno, and fickle_error() then
 * says why. The structs and constants are those of <linux/fickle.h>. Functions
 * that take a struct which may grow are inline: they pass on the size that the
 * program was compiled with.
 */

/* The calling thread's last failure, as a phrase. Never NULL. */
const char *fickle_error(void);

/* Devices */

struct fickle_dev;

/* The device outlives the handle and the process. */
#define FICKLE_PERSIST (1U << 0)

/*
 * Makes a device of an enum fickle_type. @name and @settings may be NULL.
 * Without FICKLE_PERSIST it is destroyed by fickle_close(), or when the process
 * and its forked children have all ended or called exec.
 */
int fickle_create(struct fickle_dev **dev, unsigned int type, const char *name,
		  const struct fickle_settings *settings, unsigned int flags);

/* Gets a handle on a device that exists, by its name or its node's path. */
int fickle_attach(struct fickle_dev **dev, const char *name);

/* Destroys the device now. The handle must still be closed. */
int fickle_destroy(struct fickle_dev *dev);

/* Frees the handle; NULL is allowed. */
void fickle_close(struct fickle_dev *dev);

uint32_t fickle_id(const struct fickle_dev *dev);
const char *fickle_name(const struct fickle_dev *dev);
const char *fickle_path(const struct fickle_dev *dev);

/* The handle's control descriptor, for commands through io_uring. */
int fickle_control_fd(const struct fickle_dev *dev);

/*
 * Opens the device's node with the flags of open(2); returns a descriptor.
 * Fails with ESTALE if the node leads to another device, as in an old copy of /dev.
 */
int fickle_open(const struct fickle_dev *dev, int flags);

/* Any command */

/* Returns a close-on-exec descriptor; -ENOENT if the module is not loaded. */
int fickle_control_open(void);

/* Issues FICKLE_CMD_* on a control, stream or file descriptor. */
int fickle_command(int fd, unsigned int op, void *args, size_t size);

/* Issues a control command for @dev, whose id it puts at the start of @args. */
int fickle_control(struct fickle_dev *dev, unsigned int op, void *args,
		   size_t size);

/*
 * Reads up to @count items from *@cursor on, and moves the cursor past them.
 * Returns how many; 0 at the end. @dev is NULL for FICKLE_CMD_LIST.
 */
int fickle_list(struct fickle_dev *dev, unsigned int op, uint64_t *cursor,
		void *items, unsigned int count, size_t item_size);

static inline int fickle_devices(uint64_t *cursor, struct fickle_info *infos,
				 unsigned int count)
{
	return fickle_list(NULL, FICKLE_CMD_LIST, cursor, infos, count,
			   sizeof(*infos));
}

/* Any command, through io_uring */

struct io_uring_sqe;

/*
 * Fills in all of @sqe; set its user_data and flags afterwards. The CQE has the
 * result that fickle_command() would return. @args must last until then. The
 * struct of a control command starts with the device's fickle_id().
 */
void fickle_prep_sqe(struct io_uring_sqe *sqe, int fd, unsigned int op,
		     void *args, size_t size);

/*
 * The same for a ring with IORING_SETUP_SQE128, and only for such a ring: @args
 * is copied into the SQE. -E2BIG if @size exceeds FICKLE_MAX_INLINE.
 */
int fickle_prep_sqe128(struct io_uring_sqe *sqe, int fd, unsigned int op,
		       const void *args, size_t size);

/* The data of a prepared read or write lies in registered buffer @index. */
void fickle_sqe_use_buffer(struct io_uring_sqe *sqe, uint16_t index);

/* Settings and statistics */

static inline void fickle_settings_put(struct fickle_settings *settings,
				       enum fickle_setting key, uint64_t value)
{
	settings->given |= 1ULL << key;
	settings->value[key] = value;
}

/* Settings that make a device behave like a real one. It may grow at the end. */
struct fickle_preset {
	const char *name;
	const char *summary;
	struct fickle_settings settings;
	unsigned int type; /* the enum fickle_type that it is for */
};

/* The presets, counting from 0; NULL past the last. */
const struct fickle_preset *fickle_preset_at(unsigned int index);

/* Adds the named preset, in any case, to @settings; -ENOENT if there is none. */
int fickle_settings_preset(struct fickle_settings *settings, const char *name);

int fickle_configure(struct fickle_dev *dev,
		     const struct fickle_settings *settings);
int fickle_set(struct fickle_dev *dev, enum fickle_setting key, uint64_t value);

static inline int fickle_get_info(struct fickle_dev *dev,
				  struct fickle_info *info)
{
	__builtin_memset(info, 0, sizeof(*info));
	return fickle_control(dev, FICKLE_CMD_INFO, info, sizeof(*info));
}

/* The value of one statistic. */
int64_t fickle_stat(struct fickle_dev *dev, enum fickle_stat stat);

/*
 * Waits until @min <= statistic <= @max, or gives -ETIMEDOUT. A negative
 * @timeout_ms waits for ever, and 0 only looks. Signals do not end the wait.
 */
int fickle_wait_for(struct fickle_dev *dev, enum fickle_stat stat, uint64_t min,
		    uint64_t max, int timeout_ms);

/* Rules */

/* Returns the new rule's id. */
static inline int fickle_inject(struct fickle_dev *dev,
				const struct fickle_rule *rule)
{
	struct fickle_rule copy = *rule;

	return fickle_control(dev, FICKLE_CMD_RULE_ADD, &copy, sizeof(copy));
}

/* Removes one rule, or all if @rule is 0; returns how many. */
int fickle_remove(struct fickle_dev *dev, unsigned int rule);

static inline int fickle_rules(struct fickle_dev *dev, uint64_t *cursor,
			       struct fickle_rule *rules, unsigned int count)
{
	return fickle_list(dev, FICKLE_CMD_RULE_LIST, cursor, rules, count,
			   sizeof(*rules));
}

/* How often the rule has fired. */
int64_t fickle_hits(struct fickle_dev *dev, unsigned int rule);
int fickle_wait_hits(struct fickle_dev *dev, unsigned int rule, uint64_t hits,
		     int timeout_ms);

/*
 * Aims @rule at the regular file @path by setting its ino and generation.
 * -EXDEV if the file is not on the disk @dev.
 */
int fickle_aim(struct fickle_dev *dev, struct fickle_rule *rule,
	       const char *path);

static inline int fickle_held_ops(struct fickle_dev *dev, uint64_t *cursor,
				  struct fickle_held *held, unsigned int count)
{
	return fickle_list(dev, FICKLE_CMD_HELD_LIST, cursor, held, count,
			   sizeof(*held));
}

/* Lets held operation @id, or all if 0, go on or fail with errno @error. */
int fickle_release_held(struct fickle_dev *dev, uint64_t id, int error);

static inline int fickle_trace(struct fickle_dev *dev, uint64_t *cursor,
			       struct fickle_event *events, unsigned int count)
{
	return fickle_list(dev, FICKLE_CMD_TRACE_LIST, cursor, events, count,
			   sizeof(*events));
}

/* Power and the store: file and disk */

int fickle_cut_power(struct fickle_dev *dev, enum fickle_keep keep,
		     uint64_t seed);
int fickle_restore_power(struct fickle_dev *dev);

/* Reads exactly @length bytes of a view, whatever the rules and the power. */
int fickle_read_store(struct fickle_dev *dev, enum fickle_view view,
		      uint64_t offset, void *buf, size_t length);

/*
 * Finds the first range at or after *@offset that may hold more than zeroes.
 * Returns 1 with the range, or 0 if there is none.
 */
int fickle_next_extent(struct fickle_dev *dev, enum fickle_view view,
		       uint64_t *offset, uint64_t *length);

/* Clones: disk. A disk that is changed must be closed and not recording. */

/* Makes a new disk with the size, the unit and a view of the disk or file @source. */
int fickle_clone(struct fickle_dev **clone, struct fickle_dev *source,
		 enum fickle_view view, const char *name, unsigned int flags);

/* Makes @dev such a clone, which is much quicker than making a disk. */
int fickle_copy_from(struct fickle_dev *dev, struct fickle_dev *source,
		     enum fickle_view view);

/* Writes whole sectors durably; a NULL @buf writes zeroes. */
int fickle_write_store(struct fickle_dev *dev, uint64_t offset, const void *buf,
		       size_t length);

/* Writes ranges of @source's log durably to @dev, in order. */
int fickle_apply_log(struct fickle_dev *dev, struct fickle_dev *source,
		     const struct fickle_log_range *ranges, unsigned int count);

/* The log: disk */

/* @flags and @limit are those of struct fickle_log_start. */
int fickle_start_log(struct fickle_dev *dev, unsigned int flags,
		     uint64_t limit);

/* Seals the log. -ENOSPC if it had overflowed, and so is not all there. */
int fickle_stop_log(struct fickle_dev *dev);
int fickle_clear_log(struct fickle_dev *dev);

/* Returns a descriptor whose writes are logged before they return. */
int fickle_open_marks(const struct fickle_dev *dev, int flags);

static inline int fickle_log_entries(struct fickle_dev *dev, uint64_t *cursor,
				     struct fickle_log_entry *entries,
				     unsigned int count)
{
	return fickle_list(dev, FICKLE_CMD_LOG_LIST, cursor, entries, count,
			   sizeof(*entries));
}

/* All the data of a write or a mark; other entries have a length of 0. */
struct fickle_log_range fickle_entry_range(const struct fickle_log_entry *entry,
					   uint32_t unit);
int fickle_read_log(struct fickle_dev *dev,
		    const struct fickle_log_range *range, void *buf);

/* Streams */

/* Changes input, mask and wake-up together. */
static inline int fickle_take_step(struct fickle_dev *dev,
				   const struct fickle_step *step)
{
	struct fickle_step copy = *step;

	return fickle_control(dev, FICKLE_CMD_STEP, &copy, sizeof(copy));
}

/* Adds all of @buf to the input, in one step with the FICKLE_STEP_* @flags. */
int fickle_feed(struct fickle_dev *dev, const void *buf, size_t length,
		unsigned int flags);

/* Sends a wake-up about the FICKLE_READY_* @bits, and changes nothing. */
int fickle_wake_up(struct fickle_dev *dev, unsigned int bits);

/*
 * Takes up to @length bytes that were written, without waiting, and returns how
 * many. A NULL @buf discards them.
 */
ssize_t fickle_drain_output(struct fickle_dev *dev, void *buf, size_t length);

/* Sockets */

/* Puts the socket @fd, and all that it accepts, under the rules of @dev. */
static inline int fickle_attach_socket(struct fickle_dev *dev, int fd)
{
	struct fickle_socket_fd args = { 0, fd };

	return fickle_control(dev, FICKLE_CMD_ATTACH, &args, sizeof(args));
}

/* Files */

/*
 * These start the writeback of the dirty pages in a range, and drop the clean
 * ones. A @length of 0 has no end, and @flags are FICKLE_EVICT_*. They return
 * how many pages.
 */
int fickle_writeback(struct fickle_dev *dev, uint64_t offset, uint64_t length);
int fickle_evict(struct fickle_dev *dev, uint64_t offset, uint64_t length,
		 unsigned int flags);

/*
 * An fsync(2) of a file device's descriptor that flushes the volatile cache
 * whatever FICKLE_SET_SYNC_FLUSHES says. It needs no privilege.
 */
int fickle_full_sync(int fd);

#ifdef __cplusplus
}
#endif

#endif
