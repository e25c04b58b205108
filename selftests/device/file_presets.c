// SPDX-License-Identifier: GPL-2.0-only
/* The Linux presets of the file device answer as the real filesystems do. */
#include <fcntl.h>

#include "aside.h"
#include "contract.h"
#include "subject.h"
#include "util/prng.h"

#define ROUNDS 24
#define DESCRIPTIONS 3

struct play {
	struct subject *subject;
	struct prng prng;
	int fds[DESCRIPTIONS];
	FILE *transcript;
};

static void note(struct play *play, const char *step, unsigned int which,
		 long result)
{
	fprintf(play->transcript, " %s%u=%s", step, which,
		contract_result(result));
}

static void note_blocks(struct play *play)
{
	fputc(' ', play->transcript);
	for (unsigned int block = 0; block < SUBJECT_BLOCKS; block++) {
		int content = get_block(play->subject->fd, block);

		fputc(content < 0 ? '!' : content, play->transcript);
	}
}

static void look_around(struct play *play)
{
	unsigned int i = prng_below(&play->prng, DESCRIPTIONS);

	switch (prng_below(&play->prng, 4)) {
	case 0:
		close(play->fds[i]);
		play->fds[i] = subject_open(play->subject, 0);
		note(play, "reopen", i, play->fds[i] < 0 ? play->fds[i] : 0);
		break;
	case 1:
		note(play, "evict", 0, subject_evict(play->subject));
		break;
	case 2:
		note(play, "fdatasync", i,
		     contract_errno(fdatasync(play->fds[i])));
		break;
	default:
		note(play, "fsync", i, sync_result(play->fds[i]));
	}
	note_blocks(play);
}

/* One block at a time: a real request would fail its neighbours too. */
static void play_round(struct play *play, int byte)
{
	unsigned int block = prng_below(&play->prng, SUBJECT_BLOCKS);
	unsigned int i = prng_below(&play->prng, DESCRIPTIONS);
	int rule = 0;

	note(play, "write", block, put_block(play->fds[i], block, byte));
	if (prng_below(&play->prng, 2))
		rule = subject_inject_write(play->subject, block,
					    FAIL_ONCE(EIO));
	if (prng_below(&play->prng, 2))
		note(play, "fsync", i, sync_result(play->fds[i]));
	note(play, "writeback", 0, subject_write_back(play->subject));
	if (rule)
		note(play, "hits", 0, fickle_hits(play->subject->dev, rule));
	for (int look = 0; look < 3; look++)
		look_around(play);
	fputc('\n', play->transcript);
}

/* All that a program sees of the same seeded steps. The caller frees it. */
static char *transcribe(struct subject *subject)
{
	struct play play = { .subject = subject, .prng = { 1 } };
	size_t size;
	char *text;

	play.transcript = open_memstream(&text, &size);
	if (!play.transcript)
		abort();
	for (int i = 0; i < DESCRIPTIONS; i++)
		play.fds[i] = subject_open(subject, 0);
	for (int round = 0; round < ROUNDS; round++)
		play_round(&play, 'a' + round);
	for (int i = 0; i < DESCRIPTIONS; i++)
		close(play.fds[i]);

	note(&play, "fsync", 0, sync_result(subject->fd));
	note(&play, "fsync", 0, sync_result(subject->fd));
	note(&play, "crash", 0, subject_crash(subject));
	note_blocks(&play);
	fputc('\n', play.transcript);
	fclose(play.transcript);
	return text;
}

static bool same_lines(const char *preset, const char *model, const char *real)
{
	while (*model || *real) {
		int model_length = (int)strcspn(model, "\n");
		int real_length = (int)strcspn(real, "\n");

		if (strncmp(model, real, model_length + 1) != 0) {
			dprintf(STDOUT_FILENO, "# %s:%.*s\n# real:%.*s\n",
				preset, model_length, model, real_length, real);
			return false;
		}
		model += model_length + 1;
		real += real_length + 1;
	}
	return true;
}

static bool preset_agrees(const char *preset, const char *real)
{
	struct fickle_settings settings = {};
	struct subject model;
	char *text;
	bool same;

	if (subject_make(&model, "file") ||
	    fickle_settings_preset(&settings, preset) ||
	    fickle_configure(model.dev, &settings))
		abort();
	text = transcribe(&model);
	same = same_lines(preset, text, real);
	free(text);
	subject_free(&model);
	return same;
}

SUBJECT_FIXTURE(real)
FILESYSTEM_VARIANTS(real);

TEST_F(real, agrees_with_its_preset_and_with_no_foreign_one)
{
	char *real = transcribe(&self->subject);
	bool agrees = preset_agrees(variant->kind, real);

	if (!agrees && !strcmp(variant->kind, "btrfs"))
		agrees = preset_agrees("btrfs-6.1", real);
	EXPECT_TRUE(agrees);
	EXPECT_NE(NULL, strstr(real, "hits0=1"));

	/* The steps must be able to tell the settings apart. */
	EXPECT_FALSE(preset_agrees("linux-4.12", real));
	EXPECT_FALSE(preset_agrees("ext4-journal", real));
	EXPECT_FALSE(preset_agrees("freebsd", real));
	EXPECT_NE(preset_agrees("btrfs", real),
		  preset_agrees("btrfs-6.1", real));
	free(real);
}

TEST_F(real, fsyncgate_the_retry_succeeds_and_the_data_is_gone)
{
	struct subject *subject = &self->subject;
	int rule = subject_inject_write(subject, 1, FAIL_ONCE(EIO));

	ASSERT_EQ(0, put_block(subject->fd, 1, NEW));
	EXPECT_EQ(-EIO, sync_result(subject->fd));
	EXPECT_EQ(1, fickle_hits(subject->dev, rule));
	ASSERT_EQ(0, subject_write_back(subject));
	EXPECT_EQ(0, sync_result(subject->fd));
	ASSERT_EQ(0, subject_evict(subject));
	EXPECT_EQ(OLD, get_block(subject->fd, 1));
}

TEST_HARNESS_MAIN
