// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every command goes to two equal devices, one by ioctl and one by io_uring.
 * The results, the reasons, the replies and the devices must stay equal.
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "aside.h"
#include "devices.h"
#include "kselftest_harness.h"
#include "nobody.h"
#include "ring.h"

#include "interfaces.h"

#define SPOILED_WORDS 32
#define COMPARED_BYTES 512

#define for_each_sample(sample)                     \
	for (const struct sample *sample = samples; \
	     sample < samples + ARRAY_SIZE(samples); sample++)

enum interface { BY_IOCTL, BY_URING, INTERFACES };

struct twin {
	struct fickle_dev *dev;
	int fd;
};

/* A command as it is sent. */
struct request {
	unsigned int op;
	int fd;
	union args args;
	size_t size;
	uint32_t flags;
	bool bad_address;
};

/* All that a command did, less what must differ between two devices. */
struct effect {
	int result;
	struct fickle_why why;
	union args args;
	char buffer[COMPARED_BYTES];
	struct fickle_info info;
};

FIXTURE(interfaces)
{
	int control;
	struct fickle_dev *others[FICKLE_DISK + 1];
	struct ring ring, big_ring, holder;
	struct twin twins[INTERFACES];
	unsigned int sqe_flags;
};

FIXTURE_SETUP(interfaces)
{
	static const char *const names[] = { NULL, "twin-stream", "twin-file",
					     "twin-disk" };

	ASSERT_EQ((void *)BUFFER,
		  mmap((void *)BUFFER, BUFFER_SIZE, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
		       0));
	self->control = fickle_control_open();
	ASSERT_LE(0, self->control);
	for (int type = FICKLE_STREAM; type <= FICKLE_DISK; type++)
		ASSERT_EQ(0, fickle_create(&self->others[type], type,
					   names[type], NULL, 0));
	ASSERT_EQ(0, ring_open(&self->ring, 0));
	ASSERT_EQ(0, ring_open(&self->big_ring, IORING_SETUP_SQE128));
	ASSERT_EQ(0, ring_open(&self->holder, 0));
}

FIXTURE_TEARDOWN(interfaces)
{
	for (int type = FICKLE_STREAM; type <= FICKLE_DISK; type++)
		fickle_close(self->others[type]);
}

static void fill_disk(struct __test_metadata *_metadata, struct twin *twin)
{
	ASSERT_EQ(0, fickle_start_log(twin->dev, 0, 0));
	twin->fd = fickle_open(twin->dev, O_RDWR | O_DIRECT);
	memset((void *)BUFFER, 'd', FICKLE_BLOCK_SIZE);
	ASSERT_EQ(FICKLE_BLOCK_SIZE,
		  write(twin->fd, (void *)BUFFER, FICKLE_BLOCK_SIZE));
	close(twin->fd);
	twin->fd = -1;
	ASSERT_EQ(0, fickle_stop_log(twin->dev));
}

static void fill_character_device(struct __test_metadata *_metadata,
				  struct twin *twin, struct ring *holder)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_NOP),
				    .count = 1,
				    .action = FICKLE_ACTION_HOLD };
	struct fickle_io io = { .cancel_id = HELD_ID };

	twin->fd = fickle_open(twin->dev, O_RDWR);
	ASSERT_EQ(TEXT_LENGTH, write(twin->fd, TEXT, TEXT_LENGTH));
	ASSERT_EQ(1, fickle_inject(twin->dev, &hold));
	ring_command(holder, 0, twin->fd, FICKLE_CMD_NOP, &io, sizeof(io));
	ASSERT_EQ(1, ring_submit(holder));
}

static void make_twins(struct __test_metadata *_metadata,
		       FIXTURE_DATA(interfaces) * self,
		       const struct sample *sample)
{
	struct fickle_settings settings = {};

	fickle_settings_put(&settings, FICKLE_SET_TRACE_EVENTS, 16);
	for (struct twin *twin = self->twins; twin < self->twins + INTERFACES;
	     twin++) {
		if (twin->dev) {
			close(twin->fd);
			fickle_close(twin->dev);
		}
		ASSERT_EQ(0, fickle_create(&twin->dev, sample->type, NULL,
					   &settings, 0));
		if (sample->type == FICKLE_DISK)
			fill_disk(_metadata, twin);
		else if (sample->type == FICKLE_SOCKET)
			twin->fd = -1;
		else
			fill_character_device(_metadata, twin, &self->holder);

		if (sample->preparation == POWER_OFF)
			ASSERT_EQ(0, fickle_cut_power(twin->dev, 0, 0));
		if (sample->preparation == RECORDING)
			ASSERT_EQ(0, fickle_start_log(twin->dev, 0, 0));
		if (sample->preparation == WRITTEN_BACK)
			ASSERT_EQ(1, fickle_writeback(twin->dev, 0, 0));
	}
	while (ring_ready(&self->holder))
		ring_next(&self->holder);
}

static struct request valid_request(FIXTURE_DATA(interfaces) * self,
				    const struct sample *sample,
				    enum interface interface)
{
	const struct twin *twin = &self->twins[interface];
	struct request request = {
		.op = sample->op,
		.fd = sample->place == ON_DEVICE ? twin->fd : self->control,
		.args = sample->args,
		.size = sample->size,
	};

	if (sample->place == NAMES_DEVICE)
		request.args.target.dev = fickle_id(twin->dev);
	if (sample->op == FICKLE_CMD_COPY || sample->op == FICKLE_CMD_APPLY)
		request.args.copy.source = fickle_id(twin->dev);
	return request;
}

static int send_request(FIXTURE_DATA(interfaces) * self,
			enum interface interface, struct request *request)
{
	bool is_inline = request->flags & FICKLE_ENVELOPE_INLINE;
	struct ring *ring = is_inline ? &self->big_ring : &self->ring;
	struct {
		struct fickle_cmd envelope;
		char args[FICKLE_MAX_INLINE];
	} payload = { .envelope = { (uintptr_t)&request->args, request->size,
				    request->flags } };
	struct io_uring_sqe *sqe;
	int result;

	if (is_inline || request->bad_address)
		payload.envelope.arg = 0;
	memcpy(payload.args, &request->args, sizeof(payload.args));
	if (interface == BY_IOCTL) {
		result = ioctl(request->fd, request->op, &payload);
		return result < 0 ? -errno : result;
	}

	sqe = ring_command(ring, 1, request->fd, request->op, NULL, 0);
	sqe->flags = self->sqe_flags;
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), &payload,
	       is_inline ? sizeof(payload) : sizeof(payload.envelope));
	ring_submit(ring);
	return ring_result(ring, 1);
}

static void forget_identity(struct fickle_info *info)
{
	info->dev = 0;
	info->minor = 0;
	memset(info->name, 0, sizeof(info->name));
}

static void forget_what_must_differ(struct effect *effect,
				    const struct sample *sample)
{
	void *item = effect->buffer;

	if (sample->place == NAMES_DEVICE)
		effect->args.target.dev = 0;
	if (sample->result == AN_ID && effect->result > 0)
		effect->result = AN_ID;
	forget_identity(&effect->info);

	switch (sample->op) {
	case FICKLE_CMD_API:
		effect->args.api.memory_used = 0;
		break;
	case FICKLE_CMD_CREATE:
		if (effect->result == AN_ID)
			effect->args.create.owner_fd =
				close(effect->args.create.owner_fd);
		break;
	case FICKLE_CMD_INFO:
		forget_identity(&effect->args.info);
		break;
	case FICKLE_CMD_RULE_LIST:
		((struct fickle_rule *)item)->dev = 0;
		break;
	case FICKLE_CMD_TRACE_LIST:
		for (int i = 0; i < 4; i++)
			((struct fickle_event *)item)[i].time_ns = 0;
		break;
	case FICKLE_CMD_LOG_LIST:
		((struct fickle_log_entry *)item)->time_ns = 0;
		break;
	case FICKLE_CMD_COPY:
	case FICKLE_CMD_APPLY:
		effect->args.copy.source = 0;
		break;
	}
}

static bool same_effect(const struct effect *a, const struct effect *b)
{
	return a->result == b->result && !strcmp(a->why.text, b->why.text) &&
	       !memcmp(a->args.words, b->args.words, sizeof(a->args.words)) &&
	       !memcmp(a->buffer, b->buffer, sizeof(a->buffer)) &&
	       !memcmp(&a->info, &b->info, sizeof(a->info));
}

static void renew_socket(void)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	dup2(fd, SOCKET_FD);
	close(fd);
}

/* Sends each twin its request. Returns the result, which they share. */
static int compare(struct __test_metadata *_metadata,
		   FIXTURE_DATA(interfaces) * self, const struct sample *sample,
		   struct request *requests, const char *how)
{
	static struct effect effects[INTERFACES];

	for (enum interface interface = 0; interface < INTERFACES;
	     interface++) {
		struct effect *effect = &effects[interface];
		struct request *request = &requests[interface];

		if (sample->op == FICKLE_CMD_ATTACH)
			renew_socket();
		memset(effect, 0, sizeof(*effect));
		memset((void *)BUFFER, 'b', COMPARED_BYTES);
		effect->result = send_request(self, interface, request);
		fickle_command(request->fd, FICKLE_CMD_WHY, &effect->why,
			       sizeof(effect->why));
		effect->args = request->args;
		memcpy(effect->buffer, (void *)BUFFER, COMPARED_BYTES);
		fickle_get_info(self->twins[interface].dev, &effect->info);
		close(SOCKET_FD);
		forget_what_must_differ(effect, sample);
	}
	EXPECT_TRUE(same_effect(&effects[BY_IOCTL], &effects[BY_URING]))
	TH_LOG("%s, %s: ioctl gave %d (%s), io_uring %d (%s)", sample->name,
	       how, effects[BY_IOCTL].result, effects[BY_IOCTL].why.text,
	       effects[BY_URING].result, effects[BY_URING].why.text);
	return effects[BY_IOCTL].result;
}

/* Makes both requests, applies the statement @change to each, and compares. */
#define COMPARE(change)                                                    \
	({                                                                 \
		static struct request both[INTERFACES];                    \
                                                                           \
		for (enum interface interface = 0; interface < INTERFACES; \
		     interface++) {                                        \
			struct request *request = &both[interface];        \
                                                                           \
			*request = valid_request(self, sample, interface); \
			change;                                            \
		}                                                          \
		compare(_metadata, self, sample, both, #change);           \
	})

#define EXPECT_BOTH(expected, change)                    \
	do {                                             \
		int shared = COMPARE(change);            \
                                                         \
		EXPECT_EQ(expected, shared)              \
		TH_LOG("%s, %s", sample->name, #change); \
	} while (0)

TEST_F(interfaces, every_command_of_the_module_has_a_sample)
{
	struct fickle_api api = {};

	ASSERT_EQ(0, fickle_command(self->control, FICKLE_CMD_API, &api,
				    sizeof(api)));
	for (unsigned int nr = 0; nr < 256; nr++) {
		bool sampled = false;

		for_each_sample(sample) sampled |= sample->op == FICKLE_CMD(nr);
		EXPECT_EQ(api.commands[nr / 64] >> nr % 64 & 1, sampled)
		TH_LOG("command %#x", nr);
	}
}

TEST_F(interfaces, valid_commands_do_the_same)
{
	for_each_sample(sample)
	{
		make_twins(_metadata, self, sample);
		EXPECT_BOTH(sample->result, (void)request);
	}
}

TEST_F(interfaces, longer_structs_do_the_same_from_a_worker)
{
	self->sqe_flags = IOSQE_ASYNC;
	for_each_sample(sample)
	{
		make_twins(_metadata, self, sample);
		EXPECT_BOTH(sample->result, request->size += 8);
	}
}

TEST_F(interfaces, inline_structs_do_the_same)
{
	int accepted = 0;

	for_each_sample(sample)
	{
		int result;

		make_twins(_metadata, self, sample);
		result = COMPARE(request->flags = FICKLE_ENVELOPE_INLINE);
		EXPECT_TRUE(result == sample->result || result == -EINVAL);
		accepted += result == sample->result;
	}
	EXPECT_LT(ARRAY_SIZE(samples) / 2, accepted);
}

static bool needs_no_privilege(const struct sample *sample)
{
	return sample->place == ON_DEVICE || sample->op == FICKLE_CMD_API ||
	       sample->op == FICKLE_CMD_WHY;
}

/* The size that its struct had when it was first published. */
static size_t first_size(const struct sample *sample)
{
	if (sample->op == FICKLE_CMD_RULE_ADD)
		return offsetof(struct fickle_rule, connection);
	return sample->size;
}

static void compare_refusals(struct __test_metadata *_metadata,
			     FIXTURE_DATA(interfaces) * self,
			     const struct sample *sample)
{
	int stream = fickle_open(self->others[FICKLE_STREAM], O_RDWR);

	EXPECT_BOTH(-ENOTTY, request->op ^= 1U << 30);
	EXPECT_BOTH(-EINVAL, request->size = first_size(sample) - 4);
	EXPECT_BOTH(-EINVAL, request->flags = 1U << 31);
	EXPECT_BOTH(-E2BIG, request->size = 4097);
	EXPECT_BOTH(-E2BIG, (request->args.words[request->size / 4] = 1,
			     request->size += 4));
	EXPECT_BOTH(-EFAULT, request->bad_address = true);
	if (sample->place == ON_DEVICE)
		EXPECT_BOTH(-ENOTTY, request->fd = self->control);
	else if (!needs_no_privilege(sample))
		EXPECT_BOTH(-ENOTTY, request->fd = stream);
	if (sample->place == NAMES_DEVICE)
		EXPECT_BOTH(-ENODEV, request->args.target.dev = UINT32_MAX);
	close(stream);
}

/* Whatever a field of all ones means to a command, it means that to both. */
static void compare_spoiled_fields(struct __test_metadata *_metadata,
				   FIXTURE_DATA(interfaces) * self,
				   const struct sample *sample)
{
	/* This sample would wait for its spoiled deadline. */
	if (sample->result == -ETIMEDOUT)
		return;
	for (size_t i = 0; i < sample->size / 4 && i < SPOILED_WORDS; i++)
		COMPARE(request->args.words[i] = UINT32_MAX);
}

TEST_F_TIMEOUT(interfaces, refusals_are_the_same, 120)
{
	for_each_sample(sample)
	{
		make_twins(_metadata, self, sample);
		compare_refusals(_metadata, self, sample);
		compare_spoiled_fields(_metadata, self, sample);
	}
}

TEST_F(interfaces, wrong_type_of_device_is_refused_alike)
{
	uint32_t stream = fickle_id(self->others[FICKLE_STREAM]);
	uint32_t disk = fickle_id(self->others[FICKLE_DISK]);

	make_twins(_metadata, self, samples);
	for_each_sample(sample)
	{
		bool for_streams = sample->type == FICKLE_STREAM ||
				   sample->type == FICKLE_SOCKET;

		/* Those from CUT on are for some types only. */
		if (sample->place == NAMES_DEVICE &&
		    sample->op >= FICKLE_CMD_CUT)
			EXPECT_BOTH(-EOPNOTSUPP,
				    request->args.target.dev =
					    for_streams ? disk : stream);
	}
}

static void try_everything(struct __test_metadata *_metadata,
			   FIXTURE_DATA(interfaces) * self)
{
	for_each_sample(sample) if (!needs_no_privilege(sample))
		EXPECT_BOTH(-EPERM, (void)request);
	EXPECT_EQ(0,
		  fickle_command(self->twins[0].fd, FICKLE_CMD_NOP, NULL, 0));
	EXPECT_EQ(0, ring_call(&self->ring, self->twins[1].fd, FICKLE_CMD_NOP,
			       NULL, 0));
}

TEST_F(interfaces, descriptor_that_root_passed_on_grants_nothing)
{
	int devices;
	pid_t child;

	make_twins(_metadata, self, samples);
	devices = count_devices();
	child = fork();
	ASSERT_LE(0, child);
	if (!child) {
		ASSERT_EQ(0, become_nobody());
		/* With root's ring, then with its own, and then by a worker. */
		try_everything(_metadata, self);
		ring_close(&self->ring);
		ASSERT_EQ(0, ring_open(&self->ring, 0));
		try_everything(_metadata, self);
		self->sqe_flags = IOSQE_ASYNC;
		try_everything(_metadata, self);
		_exit(0);
	}
	ASSERT_EQ(0, aside_result(child));
	EXPECT_EQ(devices, count_devices());
	for (enum interface interface = 0; interface < INTERFACES;
	     interface++) {
		EXPECT_EQ(1, fickle_stat(self->twins[interface].dev,
					 FICKLE_STAT_RULES));
		EXPECT_EQ(1, fickle_stat(self->twins[interface].dev,
					 FICKLE_STAT_HELD));
		EXPECT_EQ(3, fickle_stat(self->twins[interface].dev,
					 FICKLE_STAT_NOPS));
	}
}

TEST_HARNESS_MAIN
