/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* The ABI of fickle, whose devices misbehave on purpose. */
#ifndef _UAPI_LINUX_FICKLE_H
#define _UAPI_LINUX_FICKLE_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Rises when the ABI gains something. Nothing is ever taken away. */
#define FICKLE_ABI_VERSION 3

#define FICKLE_CONTROL_PATH "/dev/fickle-control"
#define FICKLE_DEVICE_DIR "/dev/fickle"
/* Each disk has a second node, NAME.marks: what is written there is logged. */
#define FICKLE_MARKS_SUFFIX ".marks"

/* Limits. A command that would pass one fails, and FICKLE_CMD_WHY names it. */
#define FICKLE_MAX_NAME 24
#define FICKLE_MAX_DEVICES 16384
#define FICKLE_MAX_RULES 1024 /* on one device */
#define FICKLE_MAX_PARKED 65536 /* held, delayed or waiting on one device */
/* Commands of all rings that wait for a writeback, fill or flush of a file. */
#define FICKLE_MAX_BLOCKED 1024
#define FICKLE_MAX_TRACE_EVENTS 1048576
#define FICKLE_MAX_SIZE (1ULL << 43)
#define FICKLE_MAX_TRANSFER (1U << 30) /* bytes moved by one command */
#define FICKLE_MAX_QUEUE (1U << 26) /* a stream's input, and its output */
#define FICKLE_MAX_MARK 65536 /* a longer write makes several marks */
/* Linux 6.1 warns about a ring that takes five minutes to close. */
#define FICKLE_MAX_TIME_NS 240000000000ULL
#define FICKLE_DEFAULT_TIME_NS 30000000000ULL

#define FICKLE_NAME_SIZE 32
#define FICKLE_SECTOR_SIZE 512
#define FICKLE_BLOCK_SIZE 4096

/**
 * struct fickle_cmd - the envelope of every command
 * @arg: address of the command's argument struct
 * @size: size of that struct as the caller knows it, at most 4096
 * @flags: FICKLE_ENVELOPE_*
 *
 * The envelope is the argument of ioctl(2), or the payload of an
 * IORING_OP_URING_CMD whose cmd_op is the same FICKLE_CMD_* number. The result
 * is the same through both: a count, an id or zero, or a negative errno.
 *
 * Argument structs grow at the end. A longer struct than the module knows is
 * accepted if the rest is zero, and gets E2BIG otherwise. One shorter than the
 * first published version, an unknown flag and non-zero padding get EINVAL.
 *
 * Refusals come in this order: ENOTTY for a command that is unknown or not for
 * this descriptor, EPERM, a bad envelope or struct, ENODEV for a device that
 * does not exist, EOPNOTSUPP for one of the wrong type, and then bad values.
 */
struct fickle_cmd {
	__aligned_u64 arg;
	__u32 size;
	__u32 flags;
};

/*
 * The struct, of at most FICKLE_MAX_INLINE bytes, follows the envelope, and
 * @arg is zero. Needs a ring with 128-byte SQEs. Not for commands that write
 * to their struct.
 */
#define FICKLE_ENVELOPE_INLINE (1U << 0)
#define FICKLE_MAX_INLINE 64

#define FICKLE_IOC_MAGIC 0xfc
#define FICKLE_CMD(nr) _IOW(FICKLE_IOC_MAGIC, nr, struct fickle_cmd)

/* For the control node and for stream and file descriptors. No privilege. */
#define FICKLE_CMD_API FICKLE_CMD(0x00) /* struct fickle_api */
#define FICKLE_CMD_WHY FICKLE_CMD(0x01) /* struct fickle_why */

/* Control commands: for the control node, with CAP_SYS_ADMIN at issue. */
#define FICKLE_CMD_CREATE FICKLE_CMD(0x08) /* struct fickle_create */
#define FICKLE_CMD_DESTROY FICKLE_CMD(0x09) /* struct fickle_target */
#define FICKLE_CMD_FIND FICKLE_CMD(0x0a) /* struct fickle_find */
#define FICKLE_CMD_INFO FICKLE_CMD(0x0b) /* struct fickle_info */
#define FICKLE_CMD_LIST FICKLE_CMD(0x0c) /* list of struct fickle_info */
#define FICKLE_CMD_SET FICKLE_CMD(0x0d) /* struct fickle_set */

#define FICKLE_CMD_RULE_ADD FICKLE_CMD(0x10) /* struct fickle_rule */
#define FICKLE_CMD_RULE_REMOVE FICKLE_CMD(0x11) /* struct fickle_select */
#define FICKLE_CMD_RULE_LIST FICKLE_CMD(0x12) /* list of struct fickle_rule */
#define FICKLE_CMD_HELD_LIST FICKLE_CMD(0x13) /* list of struct fickle_held */
#define FICKLE_CMD_RELEASE FICKLE_CMD(0x14) /* struct fickle_release */
#define FICKLE_CMD_WAIT FICKLE_CMD(0x15) /* struct fickle_wait */
#define FICKLE_CMD_CANCEL FICKLE_CMD(0x16) /* struct fickle_cancel */
#define FICKLE_CMD_TRACE_LIST FICKLE_CMD(0x17) /* list of struct fickle_event */

/* Control commands for file and disk. */
#define FICKLE_CMD_CUT FICKLE_CMD(0x20) /* struct fickle_cut */
#define FICKLE_CMD_RESTORE FICKLE_CMD(0x21) /* struct fickle_target */
#define FICKLE_CMD_PEEK FICKLE_CMD(0x22) /* struct fickle_peek */
#define FICKLE_CMD_EXTENT FICKLE_CMD(0x23) /* struct fickle_extent */

/* Control commands for disk. */
#define FICKLE_CMD_COPY FICKLE_CMD(0x30) /* struct fickle_copy */
#define FICKLE_CMD_POKE FICKLE_CMD(0x31) /* struct fickle_poke */
#define FICKLE_CMD_APPLY FICKLE_CMD(0x32) /* struct fickle_apply */
#define FICKLE_CMD_LOG_START FICKLE_CMD(0x33) /* struct fickle_log_start */
#define FICKLE_CMD_LOG_STOP FICKLE_CMD(0x34) /* struct fickle_target */
#define FICKLE_CMD_LOG_CLEAR FICKLE_CMD(0x35) /* struct fickle_target */
#define FICKLE_CMD_LOG_LIST FICKLE_CMD(0x36) /* list of fickle_log_entry */
#define FICKLE_CMD_LOG_DATA FICKLE_CMD(0x37) /* struct fickle_log_data */

/* Control commands for stream: 0x40 to 0x4f. A socket device takes steps too. */
#define FICKLE_CMD_STEP FICKLE_CMD(0x40) /* struct fickle_step */
#define FICKLE_CMD_DRAIN FICKLE_CMD(0x41) /* struct fickle_drain */

/* Control commands for file: 0x50 to 0x5f. */
#define FICKLE_CMD_WRITEBACK FICKLE_CMD(0x50) /* struct fickle_pages */
#define FICKLE_CMD_EVICT FICKLE_CMD(0x51) /* struct fickle_pages */

/* Control commands for socket: 0x70 to 0x7f. */
#define FICKLE_CMD_ATTACH FICKLE_CMD(0x70) /* struct fickle_socket_fd */

/* Data commands: for a stream or file descriptor. No privilege. */
#define FICKLE_CMD_NOP FICKLE_CMD(0x60) /* struct fickle_io, or size 0 */
#define FICKLE_CMD_READ FICKLE_CMD(0x61) /* struct fickle_io */
#define FICKLE_CMD_WRITE FICKLE_CMD(0x62) /* struct fickle_io */
#define FICKLE_CMD_FLUSH FICKLE_CMD(0x63) /* struct fickle_io */
#define FICKLE_CMD_IO_CANCEL FICKLE_CMD(0x64) /* struct fickle_cancel */

/**
 * struct fickle_api - what this module offers; all fields are results
 * @version: its FICKLE_ABI_VERSION
 * @pad: zero
 * @commands: bit N % 64 of word N / 64 is set if FICKLE_CMD(N) exists
 * @memory_used: bytes that all devices hold now
 * @memory_limit: the most they may hold: the parameter max_memory_mb
 */
struct fickle_api {
	__u32 version;
	__u32 pad;
	__aligned_u64 commands[4];
	__aligned_u64 memory_used;
	__aligned_u64 memory_limit;
};

/**
 * struct fickle_why - the reason for the last refusal on this open descriptor
 * @text: result: a phrase for people, or empty if the errno says it all.
 *	Reading it clears it. The wording is not part of the ABI.
 */
struct fickle_why {
	char text[128];
};

/**
 * struct fickle_target - names a device
 * @dev: its id. Every control command that acts on a device starts with this.
 * @pad: zero
 */
struct fickle_target {
	__u32 dev;
	__u32 pad;
};

/**
 * struct fickle_list - reads items in the order of their numbers
 * @dev: the device; zero for FICKLE_CMD_LIST
 * @count: room in @items
 * @items: address of the array to fill
 * @item_size: size of one item as the caller knows it, 8 to 4096
 * @pad: zero
 * @cursor: the lowest number wanted; result: where to go on
 *
 * Returns the number of items, zero at the end. Reading consumes nothing.
 */
struct fickle_list {
	__u32 dev;
	__u32 count;
	__aligned_u64 items;
	__u32 item_size;
	__u32 pad;
	__aligned_u64 cursor;
};

/* Devices */

enum fickle_type {
	FICKLE_STREAM = 1, /* character device: readiness */
	FICKLE_FILE = 2, /* character device: dirty pages and writeback */
	FICKLE_DISK = 3, /* block device */
	FICKLE_SOCKET = 4, /* no node: its rules act on real sockets */
};

/* Those marked "fixed" can be given only when the device is created. */
enum fickle_setting {
	/* Events that the trace keeps. Default 0, off. Setting it empties it. */
	FICKLE_SET_TRACE_EVENTS = 0,
	/* file, disk; fixed. Bytes, a multiple of 4096. Default 1 GiB. */
	FICKLE_SET_SIZE = 1,
	/* file, disk; fixed. The atomic unit: 512, 1024, 2048 or 4096. */
	FICKLE_SET_UNIT = 2,
	/* file, disk. 1: flush and FUA succeed but do nothing. Off the model. */
	FICKLE_SET_IGNORE_FLUSH = 3,
	/* stream, file. 1, the default: later opens get FMODE_NOWAIT. */
	FICKLE_SET_NOWAIT = 4,

	/* socket: 8 to 15. */
	/* Nanoseconds that a gap lasts once the program has met it. Default 0. */
	FICKLE_SET_GAP = 8,
	/* The signal that interrupts a blocking call. Default SIGCHLD. */
	FICKLE_SET_SIGNAL = 9,
	/* 1: a call that a rule hits is held first, and then gets its fault. */
	FICKLE_SET_HOLD_HITS = 10,

	/* file: 16 to 31. */
	/* enum fickle_failed_page. Default FICKLE_PAGE_KEPT. */
	FICKLE_SET_FAILED_PAGE = 16,
	/* enum fickle_error_report. Default FICKLE_REPORT_EACH. */
	FICKLE_SET_ERROR_REPORT = 17,
	/* 1, the default: every sync flushes the cache. 0: only a full one. */
	FICKLE_SET_SYNC_FLUSHES = 18,
	/* Of O_DIRECT's offset, length and memory: 2^N up to 4096. Default 512. */
	FICKLE_SET_DIRECT_ALIGN = 19,

	/* stream: 32 to 63. */
	/* Bytes that writes may queue, 0 to FICKLE_MAX_QUEUE. Default 65536. */
	FICKLE_SET_CAPACITY = 32,
	/* 1: writes join the input, which the capacity then bounds. */
	FICKLE_SET_LOOPBACK = 33,
	/* Queued bytes that it takes to report IN. Default 1. */
	FICKLE_SET_READ_WATERMARK = 34,
	/* Room that it takes to report OUT; all of it is enough. Default 1. */
	FICKLE_SET_WRITE_WATERMARK = 35,
	/* The most that one read returns. Default 0, no limit. */
	FICKLE_SET_MAX_READ = 36,
	/* A write this small waits for room for all of it. Default 0. */
	FICKLE_SET_ATOMIC_WRITE = 37,
	/* enum fickle_poll */
	FICKLE_SET_POLL = 38,
	/* enum fickle_wake, for input that arrives. */
	FICKLE_SET_READ_WAKE = 39,
	/* enum fickle_wake, for room that is made. */
	FICKLE_SET_WRITE_WAKE = 40,
	/* 1, the default: a wake-up tells pollers what it is about. */
	FICKLE_SET_KEYED_WAKE = 41,
	/* Wait queues that later pollers join: 1, the default, or 2. */
	FICKLE_SET_WAIT_QUEUES = 42,
	/* Extra copies of each wake-up, 0 to FICKLE_MAX_DUPLICATE_WAKES. */
	FICKLE_SET_DUPLICATE_WAKES = 43,
	/* FICKLE_READY_* once the input has ended. Default IN and RDHUP. */
	FICKLE_SET_END_MASK = 44,
	/* What a read gets at the end: an errno, or by default a count of 0. */
	FICKLE_SET_END_ERRNO = 45,
	/* FICKLE_READY_* once the output is closed. Default OUT. */
	FICKLE_SET_CLOSED_MASK = 46,
	/* What a write gets then. Default EPIPE; with 0 it is still queued. */
	FICKLE_SET_CLOSED_ERRNO = 47,
	/* Further FICKLE_READY_* once both have happened. Default HUP. */
	FICKLE_SET_HANGUP_MASK = 48,
	/* 1, the default: that EPIPE comes with SIGPIPE, but to no command. */
	FICKLE_SET_SIGPIPE = 49,
};

#define FICKLE_NR_SETTINGS 64

/**
 * struct fickle_settings - some settings and their values; never grows
 * @given: bit N is set if setting N is meant
 * @value: indexed by enum fickle_setting; zero where not given
 */
struct fickle_settings {
	__aligned_u64 given;
	__aligned_u64 value[FICKLE_NR_SETTINGS];
};

/* Counters only rise. Those marked "now" are gauges, and fall too. */
enum fickle_stat {
	FICKLE_STAT_READS = 0, /* finished, with or without an error */
	FICKLE_STAT_WRITES = 1,
	FICKLE_STAT_FLUSHES = 2,
	FICKLE_STAT_SYNCS = 3,
	FICKLE_STAT_WRITEBACKS = 4,
	FICKLE_STAT_FILLS = 5,
	FICKLE_STAT_NOPS = 6,
	FICKLE_STAT_ACCEPTS = 7,
	FICKLE_STAT_READ_BYTES = 8,
	FICKLE_STAT_WRITE_BYTES = 9,
	FICKLE_STAT_ERRORS = 10, /* operations that failed, EAGAIN included */
	FICKLE_STAT_HITS = 11, /* of all rules, removed ones included */
	FICKLE_STAT_HELD = 12, /* now: operations that rules hold */
	FICKLE_STAT_DELAYED = 13, /* now: operations that rules delay */
	FICKLE_STAT_WAITING = 14, /* now: parked waits, but the asker */
	FICKLE_STAT_OPEN = 15, /* now: opens; marks descriptors do not count */
	FICKLE_STAT_RULES = 16, /* now */
	FICKLE_STAT_TRACE_DROPPED = 17, /* events overwritten by newer ones */
	/* Operations that a limit or a lack of memory, and no rule, spoiled. */
	FICKLE_STAT_STARVED = 18,
	FICKLE_STAT_CUTS = 19,
	FICKLE_STAT_CACHED_BYTES = 20, /* now: in the volatile cache */
	FICKLE_STAT_LOG_ENTRIES = 21, /* now */
	FICKLE_STAT_LOG_BYTES = 22, /* now: counted against the log's limit */
	FICKLE_STAT_MARK_LINES = 23, /* newlines written to the marks node */

	/* socket: 24 to 31, and POLLS, END_READS and PEEKS. OPEN counts sockets. */
	FICKLE_STAT_CONNECTIONS = 24, /* also the number of the newest */
	FICKLE_STAT_GAPS = 25, /* now */

	/* file: 32 to 39. */
	FICKLE_STAT_PAGES = 32, /* now: in the page cache */
	FICKLE_STAT_DIRTY_PAGES = 33, /* now: changed since a writeback began */
	FICKLE_STAT_WRITEBACK_PAGES = 34, /* now: being written back */
	FICKLE_STAT_WRITEBACK_ERRORS = 35, /* pages whose writeback failed */
	FICKLE_STAT_PAGE_WAITERS = 36, /* now: calls asleep on a writeback */

	/* stream: 40 to 63. */
	FICKLE_STAT_INPUT_BYTES = 40, /* now: queued, and not yet read */
	FICKLE_STAT_OUTPUT_BYTES = 41, /* now: written, and not yet drained */
	FICKLE_STAT_FED_BYTES = 42,
	FICKLE_STAT_DRAINED_BYTES = 43,
	FICKLE_STAT_SLEEPING_READERS = 44, /* now: blocked, and not yet woken */
	FICKLE_STAT_SLEEPING_WRITERS = 45, /* now: likewise */
	/* now: epoll items, armed io_uring requests, calls of poll or select */
	FICKLE_STAT_POLLERS = 46,
	FICKLE_STAT_POLLS = 47, /* times that the kernel asked for the mask */
	FICKLE_STAT_WAKES = 48, /* sent, whether or not anybody waited */
	FICKLE_STAT_LOST_WAKES = 49,
	FICKLE_STAT_END_READS = 50, /* reads that met the end of the input */
	FICKLE_STAT_READY = 51, /* now: FICKLE_READY_* of an O_RDWR open */
	FICKLE_STAT_PEEKS = 52, /* FIONREAD, and reads with MSG_PEEK */
};

#define FICKLE_NR_STATS 64

/**
 * struct fickle_create - makes a device; returns its id, which is not reused
 * @type: enum fickle_type
 * @flags: FICKLE_CREATE_*
 * @name: letters, digits, '_' and '-', not starting with '-', padded with NULs.
 *	If it is empty, the module chooses one, which contains '@'.
 * @owner_fd: zero; result: the owner descriptor, or -1
 * @pad: zero
 * @settings: those that differ from the defaults
 */
struct fickle_create {
	__u32 type;
	__u32 flags;
	char name[FICKLE_NAME_SIZE];
	__s32 owner_fd;
	__u32 pad;
	struct fickle_settings settings;
};

/*
 * Destroy the device when the last copy of the owner descriptor is closed. That
 * descriptor is close-on-exec and accepts no commands.
 */
#define FICKLE_CREATE_OWNED (1U << 0)

/**
 * struct fickle_find - returns the id of the device with this name
 * @name: NUL-terminated
 */
struct fickle_find {
	char name[FICKLE_NAME_SIZE];
};

/**
 * struct fickle_info - describes a device; all but @dev are results
 * @dev: its id
 * @type: enum fickle_type
 * @name: its node's name in FICKLE_DEVICE_DIR
 * @state: FICKLE_STATE_*
 * @major: of its node
 * @minor: of its node
 * @pad: zero
 * @settings: all that its type has
 * @stats: indexed by enum fickle_stat
 */
struct fickle_info {
	__u32 dev;
	__u32 type;
	char name[FICKLE_NAME_SIZE];
	__u32 state;
	__u32 major;
	__u32 minor;
	__u32 pad;
	struct fickle_settings settings;
	__aligned_u64 stats[FICKLE_NR_STATS];
};

#define FICKLE_STATE_OWNED (1U << 0)
#define FICKLE_STATE_POWER_OFF (1U << 1)
#define FICKLE_STATE_RECORDING (1U << 2)
/* Recording stopped at a limit: the log is only the start of what happened. */
#define FICKLE_STATE_LOG_OVERFLOW (1U << 3)
/* At some time it was told to do what no sound device does. */
#define FICKLE_STATE_OFF_MODEL (1U << 4)

/**
 * struct fickle_set - changes settings: all of them, or none
 * @dev: the device
 * @pad: zero
 * @settings: the new values
 */
struct fickle_set {
	__u32 dev;
	__u32 pad;
	struct fickle_settings settings;
};

/* Rules */

/* What a device does. Rules can match those below 32; the trace shows all. */
enum fickle_op_type {
	FICKLE_OP_READ = 0, /* a call on stream or file; a request on disk */
	FICKLE_OP_WRITE = 1, /* likewise; on disk, discard and zeroing too */
	FICKLE_OP_FLUSH = 2, /* file, disk: of the volatile cache */
	FICKLE_OP_SYNC = 3, /* file: fsync; stream, file: FICKLE_CMD_FLUSH */
	FICKLE_OP_WRITEBACK = 4, /* file: a page goes to the volatile cache */
	FICKLE_OP_FILL = 5, /* file: a page is read from the store */
	FICKLE_OP_NOP = 6, /* stream, file: FICKLE_CMD_NOP */
	FICKLE_OP_ACCEPT = 7, /* socket */

	FICKLE_OP_PARK = 32, /* a rule holds or delays operation @detail */
	FICKLE_OP_CUT = 33, /* @detail is the enum fickle_keep */
	FICKLE_OP_RESTORE = 34,
	FICKLE_OP_MARK = 35,

	/* file: 48 to 63. */
	FICKLE_OP_EVICT = 48, /* @detail is the number of pages dropped */

	/* stream: 64 to 95. */
	/* @length bytes are fed; @detail: its flags; @result: the new mask */
	FICKLE_OP_STEP = 64,
	FICKLE_OP_DRAIN = 65, /* @result bytes are drained */
	/* @detail: the bits asked for; @result: the mask */
	FICKLE_OP_POLL = 66,
	FICKLE_OP_WAKE = 67, /* @detail: the bits that it is about */
	FICKLE_OP_LOST_WAKE = 68, /* likewise */
};

#define FICKLE_OP_BIT(op) (1U << (op))

/* Kinds of I/O. */
#define FICKLE_IO_META (1U << 0) /* disk: the filesystem calls it metadata */
#define FICKLE_IO_FILE (1U << 1) /* disk: cached data of a known file */
#define FICKLE_IO_BLOCKDEV (1U << 2) /* disk: from the disk's own page cache */
/* O_DIRECT; on disk, known for writes only */
#define FICKLE_IO_DIRECT (1U << 3)
#define FICKLE_IO_FUA (1U << 4) /* durable on completion */
#define FICKLE_IO_ZEROES (1U << 5) /* disk: discard or write-zeroes */
#define FICKLE_IO_NOWAIT (1U << 6) /* the caller does not want to sleep */
#define FICKLE_IO_COMMAND (1U << 7) /* a data command */
#define FICKLE_IO_PEEK (1U << 8) /* socket: MSG_PEEK or FIONREAD */
/* socket: it may block, and FICKLE_SET_SIGNAL would end it with EINTR */
#define FICKLE_IO_INTERRUPTIBLE (1U << 9)

enum fickle_action {
	FICKLE_ACTION_ERRNO = 1, /* fail with @error */
	FICKLE_ACTION_SHORT = 2, /* move at most @bytes, which may be zero */
	FICKLE_ACTION_DELAY = 3, /* go on after @time_ns */
	FICKLE_ACTION_HOLD = 4, /* wait for FICKLE_CMD_RELEASE */
	FICKLE_ACTION_CUT = 5, /* cut the power with this operation in flight */
	FICKLE_ACTION_RESET = 6, /* socket: move at most @bytes, then reset */
	FICKLE_ACTION_WAKE = 7, /* socket: go on, then report IN for nothing */
};

/* Which units of the volatile cache reach the media as the power goes. */
enum fickle_keep {
	FICKLE_KEEP_NONE = 0,
	FICKLE_KEEP_ALL = 1,
	/* each by a coin, from the seed and its place */
	FICKLE_KEEP_RANDOM = 2,
};

/* What a flush that fails takes out of a disk's volatile cache. */
enum fickle_drop {
	FICKLE_DROP_NONE = 0,
	/* each unit written only without FICKLE_IO_META, _BLOCKDEV and _ZEROES */
	FICKLE_DROP_DATA = 1,
};

#define FICKLE_PROBABILITY_ONE 1000000

/**
 * struct fickle_rule - which operations get which fault; adding returns its id
 * @dev: the device
 * @id: zero; set in a listing. Ids count from 1 on each device.
 * @ops: match: FICKLE_OP_BIT() of each operation meant
 * @io_set: match: FICKLE_IO_* that must all be set
 * @io_clear: match: FICKLE_IO_* that must all be clear
 * @generation: match: the generation of inode @ino; 0 for any
 * @ino: match, on disk: only cached data of this inode; 0 for any I/O
 * @offset: match: start of a range that the operation must overlap: in the file
 *	if @ino is set, in the bytes moved so far on a stream, or in the device
 * @length: match: its length; 0 for no end. An operation without a range, such
 *	as a flush, matches only if @offset and @length are both 0.
 * @from_line: match, on disk: once FICKLE_STAT_MARK_LINES has reached this
 * @until_line: match, on disk: until it has reached this; 0 for ever
 * @nth: trigger: the first match that is due, counting from 1; 0 means 1
 * @every: trigger: the distance to the next match that is due; 0 means 1
 * @count: trigger: the most hits; 0 for no limit
 * @seed: for @probability and FICKLE_KEEP_RANDOM
 * @probability: trigger: of FICKLE_PROBABILITY_ONE; 0 means always
 * @action: enum fickle_action
 * @error: FICKLE_ACTION_ERRNO: a positive errno
 * @keep: FICKLE_ACTION_CUT: enum fickle_keep
 * @bytes: FICKLE_ACTION_SHORT: the count. FICKLE_ACTION_ERRNO, on a write to
 *	the store: how much of its start is stored all the same, in whole units.
 * @time_ns: FICKLE_ACTION_DELAY: the delay. FICKLE_ACTION_HOLD: when to give up
 *	with ETIMEDOUT; 0 means FICKLE_DEFAULT_TIME_NS.
 * @matches: zero; in a listing, the operations that matched
 * @hits: zero; in a listing, the operations that got the fault
 * @connection: match, on a socket device: only this connection; 0 for any
 * @drop: FICKLE_ACTION_ERRNO, on a disk's flush: enum fickle_drop
 *
 * Every rule counts the operations that match it. Of those that are due, the
 * oldest fires. A field that @action does not use must be zero. A device
 * refuses what it could never match or perform with EOPNOTSUPP.
 */
struct fickle_rule {
	__u32 dev;
	__u32 id;
	__u32 ops;
	__u32 io_set;
	__u32 io_clear;
	__u32 generation;
	__aligned_u64 ino;
	__aligned_u64 offset;
	__aligned_u64 length;
	__aligned_u64 from_line;
	__aligned_u64 until_line;
	__aligned_u64 nth;
	__aligned_u64 every;
	__aligned_u64 count;
	__aligned_u64 seed;
	__u32 probability;
	__u32 action;
	__u32 error;
	__u32 keep;
	__aligned_u64 bytes;
	__aligned_u64 time_ns;
	__aligned_u64 matches;
	__aligned_u64 hits;
	__aligned_u64 connection;
	__aligned_u64 drop;
};

/**
 * struct fickle_select - removes rules; returns how many
 * @dev: the device
 * @id: the rule, or ENOENT; 0 for all. What a rule holds stays held.
 */
struct fickle_select {
	__u32 dev;
	__u32 id;
};

/**
 * struct fickle_event - one line of the trace; an operation is traced as it ends
 * @seq: counts from 1 on each device; a gap shows dropped events
 * @time_ns: CLOCK_MONOTONIC
 * @offset: in the device, or in the bytes moved so far on a stream
 * @length: bytes asked for
 * @ino: with FICKLE_IO_FILE, the first file that it touches
 * @file_offset: and where in that file
 * @result: bytes moved, or a negative errno
 * @op: enum fickle_op_type
 * @io: FICKLE_IO_*
 * @rule: the rule that fired, or 0
 * @pid: the submitting process in the first PID namespace; on disk it is often
 *	a kernel thread
 * @detail: depends on @op; for a disk's read or write, its I/O priority
 * @connection: on a socket device, its number
 */
struct fickle_event {
	__aligned_u64 seq;
	__aligned_u64 time_ns;
	__aligned_u64 offset;
	__aligned_u64 length;
	__aligned_u64 ino;
	__aligned_u64 file_offset;
	__s64 result;
	__u32 op;
	__u32 io;
	__u32 rule;
	__u32 pid;
	__aligned_u64 detail;
	__aligned_u64 connection;
};

/**
 * struct fickle_held - an operation that a rule holds
 * @id: counts from 1 on each device, in the order of arrival
 * @cancel_id: a data command's, or 0
 * @offset: as in struct fickle_event
 * @length: as in struct fickle_event
 * @ino: as in struct fickle_event
 * @file_offset: as in struct fickle_event
 * @generation: of inode @ino
 * @op: enum fickle_op_type
 * @io: FICKLE_IO_*
 * @rule: the rule that holds it
 * @connection: as in struct fickle_event
 * @thread: on a socket device, the caller, in the PID namespace of the lister
 * @pad: zero
 */
struct fickle_held {
	__aligned_u64 id;
	__aligned_u64 cancel_id;
	__aligned_u64 offset;
	__aligned_u64 length;
	__aligned_u64 ino;
	__aligned_u64 file_offset;
	__u32 generation;
	__u32 op;
	__u32 io;
	__u32 rule;
	__aligned_u64 connection;
	__u32 thread;
	__u32 pad;
};

/**
 * struct fickle_release - lets held operations go on; returns how many
 * @dev: the device
 * @error: 0 to perform them, or a positive errno to fail them with
 * @id: the one meant, or ENOENT; 0 for all that are held now, oldest first
 */
struct fickle_release {
	__u32 dev;
	__u32 error;
	__aligned_u64 id;
};

/**
 * struct fickle_wait - parks until @min <= statistic <= @max
 * @dev: the device
 * @stat: enum fickle_stat
 * @rule: with FICKLE_STAT_HITS, count this rule's alone; otherwise 0
 * @pad: zero
 * @min: the lowest value that ends the wait
 * @max: the highest
 * @time_ns: the deadline; 0 means FICKLE_DEFAULT_TIME_NS
 * @cancel_id: for FICKLE_CMD_CANCEL, or 0
 *
 * Returns 0, ETIMEDOUT, ECANCELED, ENOENT if the rule is gone, or ENODEV if the
 * device is.
 */
struct fickle_wait {
	__u32 dev;
	__u32 stat;
	__u32 rule;
	__u32 pad;
	__aligned_u64 min;
	__aligned_u64 max;
	__aligned_u64 time_ns;
	__aligned_u64 cancel_id;
};

/**
 * struct fickle_cancel - ends parked commands with ECANCELED; returns how many
 * @dev: the device; zero for FICKLE_CMD_IO_CANCEL, which reaches only commands
 *	that were issued on the same open descriptor
 * @pad: zero
 * @cancel_id: as given at issue, not 0; ENOENT if none has it
 */
struct fickle_cancel {
	__u32 dev;
	__u32 pad;
	__aligned_u64 cancel_id;
};

/* The store: media under a volatile cache */

/**
 * struct fickle_cut - cuts the power; EALREADY if it is off
 * @dev: the device
 * @keep: enum fickle_keep; it also decides on held and delayed writes
 * @seed: for FICKLE_KEEP_RANDOM
 *
 * All I/O then fails with EIO until FICKLE_CMD_RESTORE, which a disk refuses
 * with EBUSY while it is open or mounted: caches above it would be stale. That
 * too returns EALREADY if it has nothing to do.
 */
struct fickle_cut {
	__u32 dev;
	__u32 keep;
	__aligned_u64 seed;
};

enum fickle_view {
	FICKLE_VIEW_DURABLE = 0, /* the media alone */
	FICKLE_VIEW_CURRENT = 1, /* with the volatile cache, as reads see it */
	FICKLE_VIEW_LOG_BASE = 2, /* disk: as it was when the log was started */
};

/**
 * struct fickle_peek - reads the store past rules, power and page caches
 * @dev: the device
 * @view: enum fickle_view
 * @offset: any byte offset
 * @length: the range must lie within the device
 * @buf: address to read to
 */
struct fickle_peek {
	__u32 dev;
	__u32 view;
	__aligned_u64 offset;
	__aligned_u64 length;
	__aligned_u64 buf;
};

/**
 * struct fickle_extent - finds the next range that may hold more than zeroes
 * @dev: the device
 * @view: enum fickle_view
 * @offset: where to start, a multiple of 4096; result: where the range starts
 * @length: zero; result: its length, at most FICKLE_MAX_TRANSFER; 0 at the end
 */
struct fickle_extent {
	__u32 dev;
	__u32 view;
	__aligned_u64 offset;
	__aligned_u64 length;
};

/**
 * struct fickle_copy - makes a disk a copy-on-write clone of another
 * @dev: the disk to overwrite. It loses its cache and regains power.
 * @source: a disk or a file of the same size; it may be @dev
 * @view: enum fickle_view of @source
 * @pad: zero
 *
 * COPY, POKE and APPLY change the media behind the back of any page cache and
 * of the log, so they get EBUSY while @dev is open or recording.
 */
struct fickle_copy {
	__u32 dev;
	__u32 source;
	__u32 view;
	__u32 pad;
};

/**
 * struct fickle_poke - writes durably to a disk, past rules and power
 * @dev: the disk
 * @pad: zero
 * @offset: a multiple of 512
 * @length: a multiple of 512
 * @buf: address of the data; 0 for zeroes
 */
struct fickle_poke {
	__u32 dev;
	__u32 pad;
	__aligned_u64 offset;
	__aligned_u64 length;
	__aligned_u64 buf;
};

/* The disk's log */

/**
 * struct fickle_log_start - makes the cache durable and starts an empty log
 * @dev: the disk; EBUSY if it is recording or has requests in flight
 * @flags: FICKLE_LOG_*
 * @limit: the most bytes that the log may hold; 0 for all the memory limit
 *	allows. Past it recording stops, and I/O goes on.
 *
 * FICKLE_CMD_LOG_STOP seals the log, and returns ENOSPC if a limit did so first.
 * FICKLE_CMD_LOG_CLEAR frees it.
 */
struct fickle_log_start {
	__u32 dev;
	__u32 flags;
	__aligned_u64 limit;
};

/* Keep the entries and the marks, but not what writes wrote. */
#define FICKLE_LOG_NO_DATA (1U << 0)

/**
 * struct fickle_log_entry - a write, flush, mark, cut or restore
 * @index: counts from 0, in the order of submission
 * @submitted: the log's clock, which ticks at each submission and completion
 * @completed: likewise; 0 if it was in flight when the log was read or sealed
 * @time_ns: CLOCK_MONOTONIC at submission
 * @offset: of a write, in the disk
 * @length: of a write, or of a mark's text
 * @stored: how much of the start of a write was stored: @length, or less if it
 *	failed. A write in flight at a cut fails but may be stored.
 * @ino: with FICKLE_IO_FILE, the file
 * @file_offset: and where in that file
 * @generation: of inode @ino
 * @op: FICKLE_OP_WRITE, _FLUSH, _MARK, _CUT or _RESTORE
 * @io: FICKLE_IO_*. FICKLE_IO_FUA counts only if @error is 0.
 * @error: 0, or the positive errno that it failed with
 * @rule: the rule that fired, or 0
 * @pad: zero
 *
 * A request that carries data of several owners makes consecutive entries with
 * the same @submitted. One with PREFLUSH and data is a flush and then a write.
 *
 * A write's data is the content, as it completed, of all the units that its
 * stored part touches: it is that part widened to multiples of the unit.
 */
struct fickle_log_entry {
	__aligned_u64 index;
	__aligned_u64 submitted;
	__aligned_u64 completed;
	__aligned_u64 time_ns;
	__aligned_u64 offset;
	__aligned_u64 length;
	__aligned_u64 stored;
	__aligned_u64 ino;
	__aligned_u64 file_offset;
	__u32 generation;
	__u32 op;
	__u32 io;
	__u32 error;
	__u32 rule;
	__u32 pad;
};

/**
 * struct fickle_log_range - some of an entry's data
 * @index: the entry
 * @offset: in the disk for a write, in the text for a mark
 * @length: ERANGE if the range is not all within the data
 */
struct fickle_log_range {
	__aligned_u64 index;
	__aligned_u64 offset;
	__aligned_u64 length;
};

/**
 * struct fickle_log_data - reads an entry's data
 * @dev: the disk
 * @pad: zero
 * @range: what to read
 * @buf: address to read to
 */
struct fickle_log_data {
	__u32 dev;
	__u32 pad;
	struct fickle_log_range range;
	__aligned_u64 buf;
};

/**
 * struct fickle_apply - writes logged data durably to a disk, sharing its memory
 * @dev: the disk to change
 * @source: the disk whose log is meant, of the same size; it may be @dev
 * @ranges: address of an array of struct fickle_log_range, applied in order.
 *	Each is whole units of a write; offset and length 0 mean all its data.
 * @count: how many
 * @done: zero; result: how many were applied, also after an error
 */
struct fickle_apply {
	__u32 dev;
	__u32 source;
	__aligned_u64 ranges;
	__u32 count;
	__u32 done;
};

/*
 * Data commands
 *
 * Rules see one as FICKLE_OP_READ, _WRITE, _SYNC or _NOP, with FICKLE_IO_COMMAND.
 * It never waits for a stream's far end: an empty or full one gives EAGAIN. It
 * does not use the file position. Without a rule that delays or holds it, it is
 * complete when it has been issued.
 *
 * On a ring with 32-byte CQEs, the first extra word is the id of the rule that
 * fired on the command itself, or 0. The second is 0.
 */

/**
 * struct fickle_io - a read, write, flush or no-op; returns the bytes moved
 * @buf: address of the data; within the registered buffer if the SQE names one
 * @offset: in a file; zero on a stream
 * @length: at most FICKLE_MAX_TRANSFER
 * @flags: FICKLE_FLUSH_* for a flush; otherwise zero
 * @cancel_id: for FICKLE_CMD_IO_CANCEL and FICKLE_CMD_CANCEL, or 0
 *
 * A flush and a no-op have no @buf, @offset or @length. A read or a write gets
 * EBADF from a descriptor that was not opened for it.
 */
struct fickle_io {
	__aligned_u64 buf;
	__aligned_u64 offset;
	__u32 length;
	__u32 flags;
	__aligned_u64 cancel_id;
};

/* Flush a file's volatile cache whatever FICKLE_SET_SYNC_FLUSHES says. */
#define FICKLE_FLUSH_FULL (1U << 0)

/* The stream device */

/*
 * A stream has two queues. The far end feeds the input, which reads consume, and
 * drains the output, which writes fill. An open that cannot read is not shown
 * the readiness of the input, nor one that cannot write that of the output.
 *
 * A call on an O_NONBLOCK descriptor has FICKLE_IO_NOWAIT. An injected EAGAIN is
 * followed by a wake-up if the stream is ready. Injecting it into a call that
 * may block is off the model, and so is a read of zero before the end.
 */

/* The values are those of EPOLLIN and so on. */
#define FICKLE_READY_IN 0x0001U
#define FICKLE_READY_PRI 0x0002U
#define FICKLE_READY_OUT 0x0004U
#define FICKLE_READY_ERR 0x0008U
#define FICKLE_READY_HUP 0x0010U
#define FICKLE_READY_RDHUP 0x2000U
#define FICKLE_READY_ALL 0x201fU

enum fickle_poll {
	FICKLE_POLL_STATE = 0, /* the mask follows the queues */
	FICKLE_POLL_ALWAYS = 1, /* always IN and OUT, like a regular file */
	/* later opens cannot be polled: epoll gives EPERM */
	FICKLE_POLL_NONE = 2,
	/* the first poll that meets a new bit also sends a wake-up about it */
	FICKLE_POLL_EARLY = 3,
	/* likewise, and that poll does not report the bit */
	FICKLE_POLL_LATE = 4,
};

enum fickle_wake {
	FICKLE_WAKE_EVERY = 0, /* each time, if that leaves the stream ready */
	FICKLE_WAKE_EDGE = 1, /* only if it was not ready before */
	FICKLE_WAKE_NEVER = 2, /* lost, to blocked calls too. Off the model. */
};

#define FICKLE_MAX_DUPLICATE_WAKES 16

/**
 * struct fickle_step - the far end acts: all at once, or not at all
 * @dev: the stream
 * @flags: FICKLE_STEP_*
 * @buf: address of bytes to add to the input
 * @length: how many. EPIPE after the end; ENOSPC past FICKLE_MAX_QUEUE.
 * @error: 0, or a positive errno to leave pending, as on a socket: the mask has
 *	ERR until a write, or a read that finds no input, has returned it
 * @raise: with FICKLE_STEP_MASK: FICKLE_READY_* to report whatever the state
 * @hide: with FICKLE_STEP_MASK: those never to report
 * @pretend: FICKLE_READY_IN to report until the next read or FIONREAD, and
 *	FICKLE_READY_OUT until the next write: spurious readiness
 * @wake: FICKLE_READY_* to send a wake-up about, whether or not they are true.
 *	This one is never lost.
 *
 * No poll, read or write sees a part of the step. A wake-up follows for new
 * input, and for each bit that the mask gains.
 */
struct fickle_step {
	__u32 dev;
	__u32 flags;
	__aligned_u64 buf;
	__u32 length;
	__u32 error;
	__u32 raise;
	__u32 hide;
	__u32 pretend;
	__u32 wake;
};

/* The input ends after these bytes. */
#define FICKLE_STEP_END (1U << 0)
/* The far end stops reading. What was written can still be drained. */
#define FICKLE_STEP_CLOSE (1U << 1)
#define FICKLE_STEP_HANG_UP (FICKLE_STEP_END | FICKLE_STEP_CLOSE)
/* Before all else, undo both and drop a pending error. */
#define FICKLE_STEP_REOPEN (1U << 2)
/* Replace the bits that earlier steps raised and hid. */
#define FICKLE_STEP_MASK (1U << 3)
/* Lose the wake-ups that are due. Off the model. */
#define FICKLE_STEP_LOSE_WAKE (1U << 4)

/**
 * struct fickle_drain - takes from the output; returns how many bytes, maybe 0
 * @dev: the stream
 * @flags: FICKLE_STEP_LOSE_WAKE, FICKLE_DRAIN_PEEK, or zero
 * @buf: address to read to; 0 to discard the bytes
 * @length: the most to take
 * @pad: zero
 */
struct fickle_drain {
	__u32 dev;
	__u32 flags;
	__aligned_u64 buf;
	__u32 length;
	__u32 pad;
};

/* Copy the bytes, and leave them in the output. */
#define FICKLE_DRAIN_PEEK (1U << 5)

/*
 * The file device
 *
 * It is one file of FICKLE_SET_SIZE bytes. A write changes pages of
 * FICKLE_BLOCK_SIZE bytes, writeback takes each page to the volatile cache, and
 * a flush takes that to the media. No page moves until a call or a command asks
 * for it, except that clean ones give way at the memory limit. O_DIRECT makes a
 * fill or a writeback of each page's part, with FICKLE_IO_DIRECT. The trace's
 * @detail of a sync is 1 if it is for data only.
 *
 * A power cut drops all pages and pending errors, and descriptors that were open
 * get EIO for good: open the device again once the power is back.
 */

/* What becomes of a page whose writeback failed. */
enum fickle_failed_page {
	FICKLE_PAGE_KEPT = 0, /* it is clean, with the new data until evicted */
	FICKLE_PAGE_REVERTED = 1, /* it is dropped: reads see the store */
	/* it stays dirty, so the next sync tries again */
	FICKLE_PAGE_DIRTY = 2,
};

/* Which syncs return the error of a failed writeback. */
enum fickle_error_report {
	/* One on each description that is open before any has been told. */
	FICKLE_REPORT_EACH = 0,
	/* The first, on whichever description, and no other. */
	FICKLE_REPORT_FIRST = 1,
	/* As EACH, but never the sync that started the writeback: the next. */
	FICKLE_REPORT_NEXT = 2,
};

/**
 * struct fickle_pages - writes back or evicts pages; returns how many
 * @dev: the file
 * @flags: zero, or for FICKLE_CMD_EVICT, FICKLE_EVICT_*
 * @offset: any byte offset; every page that the range touches is meant
 * @length: 0 for no end
 *
 * FICKLE_CMD_WRITEBACK does what the kernel's flusher threads do. It starts the
 * writeback of dirty pages, and flushes nothing. Those that no rule holds or
 * delays are finished when it returns; a failure is left for a sync to report.
 *
 * FICKLE_CMD_EVICT does what memory pressure does. It drops pages that are
 * neither dirty nor being written back.
 */
struct fickle_pages {
	__u32 dev;
	__u32 flags;
	__aligned_u64 offset;
	__aligned_u64 length;
};

/*
 * If the file is then closed and has no pages, forget an error that nobody has
 * been told of, as Linux does when it evicts an inode.
 */
#define FICKLE_EVICT_INODE (1U << 0)

/*
 * The socket device
 *
 * Its rules act on the calls of real TCP and Unix stream sockets. A connection
 * gets its number when it is accepted, or else at its first read or write. An
 * accept has the number that its connection would get. An offset counts the bytes
 * that one connection has moved in one direction.
 *
 * Rules see a read once there is input, or its end, that the program has not been
 * told of; its range is that input. They see an accept once a connection waits.
 * A rule's @bytes count from its @offset if the operation starts before that.
 *
 * A short count, EAGAIN and ECONNABORTED open a gap: the rest of the input has not
 * arrived, or the output is full. Calls, poll and FIONREAD agree on that until the
 * gap ends with a wake-up. EINTR, and a short blocking write, send
 * FICKLE_SET_SIGNAL to a call with FICKLE_IO_INTERRUPTIBLE, and are off the model
 * for any other. So is EAGAIN without FICKLE_IO_NOWAIT.
 *
 * A hang-up stays hidden behind input that rules have not seen, for at most 250 ms
 * without a read. That counts as a gap. Once the program knows of the hang-up,
 * rules see no more reads. After an injected EAGAIN or a step it is not hidden.
 *
 * FICKLE_CMD_STEP ends all gaps. It takes only @wake, and FICKLE_READY_IN in
 * @pretend, and applies them to every attached socket.
 */

/**
 * struct fickle_socket_fd - puts a socket, and all that it accepts, under the rules
 * @dev: the socket device
 * @fd: the issuer's descriptor of the socket, which it may close afterwards
 *
 * ENOTSOCK or EPROTONOSUPPORT for what cannot be served, and EBUSY for a socket
 * that has a device. Destroying the device makes its sockets plain again, but the
 * module cannot be unloaded until they are closed.
 */
struct fickle_socket_fd {
	__u32 dev;
	__s32 fd;
};

#endif /* _UAPI_LINUX_FICKLE_H */
