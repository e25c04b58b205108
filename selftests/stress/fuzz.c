// SPDX-License-Identifier: GPL-2.0-only
/* Seeded damage to valid commands, through both interfaces, from 64 and 32 bits. */
#include <fcntl.h>
#include <fickle.h>
#include <linux/fs.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#include "call_32.h"
#include "contract.h"
#include "module.h"
#include "raw_disk.h"
#include "ring.h"
#include "stress.h"
#include "util/prng.h"

#define SOCKET_FD 200
#define PAGE 4096
#define BUFFER_SIZE (16 * PAGE)
#define NR_IOCTL_32 54
#define NR_IO_URING_SETUP_32 425

/* All that the kernel is pointed at lies here: below 4 GiB, between guards. */
struct arena {
	char guard_below[PAGE];
	struct fickle_cmd envelope;
	char inline_args[PAGE - sizeof(struct fickle_cmd)];
	char args[2 * PAGE];
	char buffer[BUFFER_SIZE];
	char guard_above[PAGE];
};

#define ANY 0
#define NO_DEVICE (-1)
#define DATA (-2)

/**
 * struct sample - a command that works
 * @op: FICKLE_CMD_*
 * @type: of the device that it names first, or one of the above
 * @args: its struct
 * @size: of that
 * @pointer: where in it an address belongs, plus 1; 0 if none does
 */
struct sample {
	unsigned int op;
	int type;
	const void *args;
	size_t size;
	size_t pointer;
};

#define STRUCT(name, ...)                             \
	&(const struct fickle_##name){ __VA_ARGS__ }, \
		sizeof(struct fickle_##name)
#define PLAIN(op, type, name, ...)                                  \
	{                                                           \
		FICKLE_CMD_##op, type, STRUCT(name, __VA_ARGS__), 0 \
	}
#define POINTS(op, type, name, field, ...)                        \
	{                                                         \
		FICKLE_CMD_##op, type, STRUCT(name, __VA_ARGS__), \
			offsetof(struct fickle_##name, field) + 1 \
	}
#define LIST(op, type) \
	POINTS(op, type, list, items, .count = 4, .item_size = 64)

static const struct sample samples[] = {
	PLAIN(API, NO_DEVICE, api),
	PLAIN(WHY, DATA, why),
	PLAIN(CREATE, NO_DEVICE, create, .type = FICKLE_FILE,
	      .settings.given = 1),
	PLAIN(DESTROY, ANY, target),
	PLAIN(FIND, NO_DEVICE, find, "disk0"),
	PLAIN(INFO, ANY, info),
	LIST(LIST, NO_DEVICE),
	PLAIN(SET, ANY, set, .settings.given = 1, .settings.value[0] = 8),
	PLAIN(RULE_ADD, ANY, rule, .ops = 3, .action = FICKLE_ACTION_ERRNO,
	      .error = EIO, .count = 2),
	PLAIN(RULE_ADD, ANY, rule, .ops = 3, .action = FICKLE_ACTION_HOLD,
	      .count = 2),
	PLAIN(RULE_ADD, ANY, rule, .ops = 3, .action = FICKLE_ACTION_SHORT,
	      .bytes = 9),
	PLAIN(RULE_REMOVE, ANY, select),
	LIST(RULE_LIST, ANY),
	LIST(HELD_LIST, ANY),
	PLAIN(RELEASE, ANY, release),
	PLAIN(WAIT, ANY, wait, .max = UINT64_MAX),
	PLAIN(CANCEL, ANY, cancel, .cancel_id = 1),
	LIST(TRACE_LIST, ANY),
	PLAIN(CUT, FICKLE_FILE, cut, .keep = FICKLE_KEEP_RANDOM),
	PLAIN(CUT, FICKLE_DISK, cut),
	PLAIN(RESTORE, FICKLE_FILE, target),
	PLAIN(RESTORE, FICKLE_DISK, target),
	POINTS(PEEK, FICKLE_DISK, peek, buf, .offset = 100, .length = 5000),
	PLAIN(EXTENT, FICKLE_DISK, extent),
	PLAIN(COPY, FICKLE_DISK, copy),
	POINTS(POKE, FICKLE_DISK, poke, buf, .offset = 512, .length = 8192),
	POINTS(APPLY, FICKLE_DISK, apply, ranges, .count = 2),
	PLAIN(LOG_START, FICKLE_DISK, log_start),
	PLAIN(LOG_STOP, FICKLE_DISK, target),
	PLAIN(LOG_CLEAR, FICKLE_DISK, target),
	LIST(LOG_LIST, FICKLE_DISK),
	POINTS(LOG_DATA, FICKLE_DISK, log_data, buf, .range.length = 5000),
	POINTS(STEP, FICKLE_STREAM, step, buf, .length = 5000),
	POINTS(DRAIN, FICKLE_STREAM, drain, buf, .length = 5000),
	PLAIN(WRITEBACK, FICKLE_FILE, pages),
	PLAIN(EVICT, FICKLE_FILE, pages),
	PLAIN(ATTACH, FICKLE_SOCKET, socket_fd, .fd = SOCKET_FD),
	PLAIN(STEP, FICKLE_SOCKET, step, .wake = FICKLE_READY_IN),
	PLAIN(NOP, DATA, io),
	POINTS(READ, DATA, io, buf, .length = 5000),
	POINTS(WRITE, DATA, io, buf, .length = 5000),
	PLAIN(FLUSH, DATA, io),
	PLAIN(IO_CANCEL, DATA, cancel, .cancel_id = 1),
};

FIXTURE(interface)
{
	struct arena *arena;
	struct prng prng;
	struct ring ring;
	struct fickle_dev *devs[FICKLE_SOCKET + 1];
	int fds[FICKLE_FILE + 1];
	/* Devices below this id are bystanders. */
	uint32_t first_id;
};

FIXTURE_VARIANT(interface)
{
	bool uring, compat;
};

FIXTURE_VARIANT_ADD(interface, ioctl){ false, false };
FIXTURE_VARIANT_ADD(interface, ioctl_32){ false, true };
FIXTURE_VARIANT_ADD(interface, uring){ true, false };
FIXTURE_VARIANT_ADD(interface, uring_32){ true, true };

#define SELF FIXTURE_DATA(interface) * self
#define BELOW(bound) prng_below(&self->prng, bound)
#define PICK(array) ((array)[BELOW(ARRAY_SIZE(array))])

static int open_ring_32(SELF)
{
	struct io_uring_params *params = (void *)self->arena->args;
	int fd;

	*params = (struct io_uring_params){ .flags = IORING_SETUP_SQE128 };
	fd = CALL_32(NR_IO_URING_SETUP_32, RING_ENTRIES, (uintptr_t)params);
	if (fd < 0 || io_uring_queue_mmap(fd, params, &self->ring.uring))
		return -1;
	for (unsigned int i = 0; i < params->sq_entries; i++)
		self->ring.uring.sq.array[i] = i;
	self->ring.uring.flags = params->flags;
	self->ring.uring.features = params->features;
	self->ring.uring.ring_fd = fd;
	self->ring.uring.enter_ring_fd = fd;
	self->ring.open = true;
	return 0;
}

static void destroy_all(SELF)
{
	uint64_t cursor = self->first_id;
	struct fickle_info info;

	for (int type = FICKLE_STREAM; type <= FICKLE_SOCKET; type++) {
		if (type <= FICKLE_FILE && self->devs[type])
			close(self->fds[type]);
		fickle_close(self->devs[type]);
		self->devs[type] = NULL;
	}
	while (fickle_devices(&cursor, &info, 1) == 1) {
		struct fickle_target target = { .dev = info.dev };

		fickle_command(self->fds[0], FICKLE_CMD_DESTROY, &target,
			       sizeof(target));
	}
}

/* A device of each type; the disk is closed, and has a sealed log. */
static int renew(SELF)
{
	struct raw_disk raw;
	int err = 0;

	destroy_all(self);
	for (int type = FICKLE_STREAM; !err && type <= FICKLE_FILE; type++) {
		err = fickle_create(&self->devs[type], type, NULL, NULL, 0);
		self->fds[type] = err ?: fickle_open(self->devs[type], O_RDWR);
	}
	err = err   ?:
		      fickle_create(&self->devs[FICKLE_SOCKET], FICKLE_SOCKET,
				    NULL, NULL, 0);
	err = err ?: raw_make(&raw, 1 << 20, 512);
	if (err)
		return err;
	self->devs[FICKLE_DISK] = raw.dev;
	return fickle_start_log(raw.dev, 0, 0)			      ?:
		       raw_write(&raw, 0, 3 * RAW_BLOCK, 'A')	      ?:
		       raw_zero(&raw, BLKZEROOUT, 512, 5 * RAW_BLOCK) ?:
		       fickle_stop_log(raw.dev)			      ?:
		       raw_close(&raw);
}

static void interrupt(int signal)
{
}

FIXTURE_SETUP(interface)
{
	/* It ends ioctls that the damage has turned into long waits. */
	struct sigaction action = { .sa_handler = interrupt };
	struct fickle_info info;
	uint64_t cursor = 0;

	REQUIRE(!variant->compat || has_32_bit_calls(),
		"no 32-bit system calls");
	sigaction(SIGUSR1, &action, NULL);
	/* Far from all else, so that no damaged length reaches other memory. */
	self->arena = mmap((void *)0x30000000, sizeof(*self->arena),
			   PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
			   -1, 0);
	ASSERT_NE(MAP_FAILED, self->arena);
	mprotect(self->arena->guard_below, PAGE, PROT_NONE);
	mprotect(self->arena->guard_above, PAGE, PROT_NONE);
	self->prng.state =
		stress_seed() * 4 + variant->uring * 2 + variant->compat;
	self->fds[0] = fickle_control_open();
	ASSERT_EQ(SOCKET_FD, dup2(socket(AF_UNIX, SOCK_STREAM, 0), SOCKET_FD));
	while (fickle_devices(&cursor, &info, 1) == 1)
		;
	self->first_id = cursor;
	if (variant->uring)
		ASSERT_EQ(0, variant->compat ? open_ring_32(self) :
					       ring_open(&self->ring,
							 IORING_SETUP_SQE128));
}

FIXTURE_TEARDOWN(interface)
{
	ring_close(&self->ring);
	if (self->first_id)
		destroy_all(self);
}

static uint64_t odd_number(SELF)
{
	uint64_t power = 1ULL << BELOW(64);
	const uint64_t numbers[] = {
		0,
		1,
		BELOW(8),
		BELOW(600),
		512 * BELOW(64),
		-BELOW(5000),
		power,
		power - 1,
		-power,
		UINT32_MAX,
		INT32_MAX,
		prng_next(&self->prng),
	};

	return PICK(numbers);
}

static uint64_t odd_pointer(SELF)
{
	uint64_t buffer = (uintptr_t)self->arena->buffer;
	const uint64_t pointers[] = {
		0,
		1,
		buffer + 1,
		buffer + BUFFER_SIZE - BELOW(PAGE),
		buffer + BUFFER_SIZE,
		(uintptr_t)self->arena,
		-BELOW(PAGE),
		0xffffffff81000000,
		buffer | 1ULL << 63,
	};

	return PICK(pointers);
}

static void damage(SELF, const struct sample *sample, unsigned int *op, int *fd)
{
	struct fickle_cmd *envelope = &self->arena->envelope;
	/* Big structs keep what matters at the start. */
	size_t at = BELOW(BELOW(2) && sample->size > 128 ? 128 : sample->size) &
		    ~3UL;
	uint64_t value = odd_number(self);
	char *args = self->arena->args;

	switch (BELOW(16)) {
	case 0:
		envelope->size = BELOW(2) ? value :
					    sample->size + BELOW(17) - 8;
		args[sample->size] = BELOW(2);
		break;
	case 1:
		envelope->flags = value;
		break;
	case 2:
		envelope->flags = FICKLE_ENVELOPE_INLINE;
		envelope->arg = 0;
		break;
	case 3:
		/* What the kernel finds there is zeroes, or nothing. */
		envelope->arg = odd_pointer(self);
		break;
	case 4:
		*op = BELOW(2) ? FICKLE_CMD(0x65 + BELOW(0x9b)) :
				 *op ^ 1U << (16 + BELOW(16));
		break;
	case 5:
		*fd = PICK(self->fds);
		break;
	case 6:
		/* Ids come first, and no odd number is likely to be a live one. */
		((uint32_t *)args)[BELOW(2)] =
			fickle_id(self->devs[FICKLE_STREAM + BELOW(3)]);
		break;
	default:
		if (sample->pointer && (at & ~7UL) == sample->pointer - 1)
			*(uint64_t *)(args + sample->pointer - 1) =
				odd_pointer(self);
		else
			memcpy(args + at, &value, at % 8 || BELOW(2) ? 4 : 8);
	}
}

static void prepare(SELF, const struct sample *sample, int *fd)
{
	int type = sample->type > 0 ? sample->type : FICKLE_STREAM + BELOW(3);
	struct arena *arena = self->arena;
	uint32_t *ids = (void *)arena->args;

	memset(arena->args, 0, sizeof(arena->args));
	memset(arena->buffer, 0, sizeof(arena->buffer));
	memcpy(arena->args, sample->args, sample->size);
	if (sample->type >= ANY)
		ids[0] = fickle_id(self->devs[type]);
	if (sample->op == FICKLE_CMD_COPY || sample->op == FICKLE_CMD_APPLY)
		ids[1] = ids[0];
	if (sample->op == FICKLE_CMD_CREATE && BELOW(2))
		ids[0] = type;
	if (sample->op == FICKLE_CMD_APPLY && BELOW(2))
		((uint64_t *)arena->buffer)[BELOW(6)] = odd_number(self);
	if (sample->pointer)
		*(uint64_t *)(arena->args + sample->pointer - 1) =
			(uintptr_t)arena->buffer;
	arena->envelope =
		(struct fickle_cmd){ (uintptr_t)arena->args, sample->size, 0 };
	*fd = self->fds[sample->type == DATA ? FICKLE_STREAM + BELOW(2) : 0];
}

static int by_ioctl(SELF, bool compat, int fd, unsigned int op)
{
	struct fickle_cmd *envelope = &self->arena->envelope;

	if (compat)
		return CALL_32(NR_IOCTL_32, fd, op, (uintptr_t)envelope);
	return contract_errno(ioctl(fd, op, envelope));
}

static int by_uring(SELF, int fd, unsigned int op)
{
	struct io_uring_sqe *sqe =
		ring_command(&self->ring, 1, fd, op, NULL, 0);

	memcpy(sqe->cmd, &self->arena->envelope,
	       sizeof(struct fickle_cmd) + FICKLE_MAX_INLINE);
	ring_submit(&self->ring);
	/* A command that is parked must end when its device goes. */
	if (!ring_ready(&self->ring) && renew(self))
		return RING_NO_CQE;
	return ring_result(&self->ring, 1);
}

static timer_t start_interrupts(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGUSR1 };
	timer_t timer;

	timer_create(CLOCK_MONOTONIC, &event, &timer);
	return timer;
}

static void set_interrupts(timer_t timer, long ns)
{
	struct itimerspec every = { { 0, ns }, { 0, ns } };

	timer_settime(timer, 0, &every, NULL);
}

struct tally {
	struct fickle_api api;
	unsigned int taken[256], refused[256];
};

/* A command of the module's that has not been both taken and refused, or -1. */
static int untried(const struct tally *tally)
{
	for (int nr = 0; nr < 256; nr++) {
		/* Nothing is parked for long enough to be cancelled. */
		bool cancels = FICKLE_CMD(nr) == FICKLE_CMD_CANCEL ||
			       FICKLE_CMD(nr) == FICKLE_CMD_IO_CANCEL;

		if (tally->api.commands[nr / 64] >> nr % 64 & 1 &&
		    !((tally->taken[nr] || cancels) && tally->refused[nr]))
			return nr;
	}
	return -1;
}

/*
 * The seed does not decide what is taken: that also hangs on whether a blocked
 * command ends before its device does. So an unlucky run gets longer.
 */
static bool goes_on(const struct tally *tally, unsigned int round)
{
	return round < stress_rounds(2000, 50000) ||
	       (round < 50000 && untried(tally) >= 0);
}

TEST_F_TIMEOUT(interface, bad_commands_are_refused_and_harm_nothing,
	       STRESS_TIMEOUT)
{
	uint64_t used = module_memory_used();
	timer_t timer = start_interrupts();
	struct tally tally = {};

	ASSERT_EQ(0, fickle_command(self->fds[0], FICKLE_CMD_API, &tally.api,
				    sizeof(tally.api)));
	for (int round = 0; goes_on(&tally, round); round++) {
		const struct sample *sample = &PICK(samples);
		struct fickle_create *created = (void *)self->arena->args;
		uint32_t *id = (void *)self->arena->args;
		unsigned int op = sample->op;
		int fd, result;

		if (round % 200 == 0)
			ASSERT_EQ(0, renew(self));
		prepare(self, sample, &fd);
		/* Losing a device early would leave the others little to do. */
		if (op == FICKLE_CMD_DESTROY && round % 200 < 150)
			continue;
		for (int harms = BELOW(3); harms; harms--)
			damage(self, sample, &op, &fd);
		if (sample->type >= ANY && *id < self->first_id)
			*id = 0;
		memcpy(self->arena->inline_args, self->arena->args,
		       FICKLE_MAX_INLINE);

		if (variant->uring) {
			result = by_uring(self, fd, op);
		} else {
			set_interrupts(timer, 5000000);
			result = by_ioctl(self, variant->compat, fd, op);
			set_interrupts(timer, 0);
		}
		/* Those from 512 on are the kernel's own, and so is RING_NO_CQE. */
		ASSERT_GT(512, -result)
		{
			TH_LOG("round %d, command %#x", round, op);
		}
		(result < 0 ? tally.refused : tally.taken)[_IOC_NR(op)]++;
		if (op == FICKLE_CMD_CREATE && result > 0 &&
		    created->owner_fd >= 0)
			close(created->owner_fd);
	}
	destroy_all(self);
	EXPECT_TRUE(module_memory_returns_to(used));
	EXPECT_EQ(-1, untried(&tally));
}

TEST_HARNESS_MAIN
