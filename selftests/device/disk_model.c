// SPDX-License-Identifier: GPL-2.0-only
/* Seeded histories on the disk, against a model that is two arrays and a list. */
#include <linux/fs.h>

#include "contract.h"
#include "raw_disk.h"
#include "util/prng.h"

#define SECTOR 512
#define SECTORS 32
#define SPAN (SECTORS * SECTOR)
/* The window lies across a boundary at every level of the media's tree. */
#define START ((1ULL << 30) - SPAN / 2)
#define MAX_VERSIONS (64 * SECTORS)

/* Each sector is filled with one byte. */
struct image {
	unsigned char sector[SECTORS];
};

/* What log entry @entry left in the unit at sector @first. */
struct version {
	unsigned int entry, first;
	struct image content;
	bool pending;
};

struct model {
	unsigned int per_unit;
	struct image current, durable;
	struct version versions[MAX_VERSIONS];
	unsigned int nr_versions, nr_entries;
};

static void copy_unit(const struct model *model, struct image *to,
		      const struct image *from, unsigned int first)
{
	memcpy(to->sector + first, from->sector + first, model->per_unit);
}

static void model_persist(struct model *model, unsigned int first)
{
	copy_unit(model, &model->durable, &model->current, first);
	for (int i = 0; i < model->nr_versions; i++)
		if (model->versions[i].first == first)
			model->versions[i].pending = false;
}

static void model_write(struct model *model, unsigned int start,
			unsigned int count, int byte, bool fua)
{
	unsigned int first = start - start % model->per_unit;

	memset(model->current.sector + start, byte, count);
	for (; count && first < start + count; first += model->per_unit) {
		model->versions[model->nr_versions++] =
			(struct version){ model->nr_entries, first,
					  model->current, true };
		if (fua)
			model_persist(model, first);
	}
	model->nr_entries++;
}

static bool model_allows(const struct model *model, const struct image *image,
			 unsigned int first)
{
	bool allowed = !memcmp(image->sector + first,
			       model->durable.sector + first, model->per_unit);

	for (int i = 0; i < model->nr_versions; i++) {
		const struct version *version = &model->versions[i];

		if (version->pending && version->first == first)
			allowed |= !memcmp(image->sector + first,
					   version->content.sector + first,
					   model->per_unit);
	}
	return allowed;
}

FIXTURE(history)
{
	struct raw_disk raw;
	struct fickle_dev *blank, *state;
	struct model *model;
	struct prng prng;
};

FIXTURE_VARIANT(history)
{
	unsigned int unit;
};

FIXTURE_VARIANT_ADD(history, unit_512){ 512 };
FIXTURE_VARIANT_ADD(history, unit_2048){ 2048 };
FIXTURE_VARIANT_ADD(history, unit_4096){ 4096 };

FIXTURE_SETUP(history)
{
	self->model = malloc(sizeof(*self->model));
	ASSERT_EQ(0, raw_make(&self->raw, 1ULL << 31, variant->unit));
	ASSERT_EQ(0, fickle_clone(&self->blank, self->raw.dev,
				  FICKLE_VIEW_DURABLE, NULL, 0));
	ASSERT_EQ(0, fickle_clone(&self->state, self->blank,
				  FICKLE_VIEW_DURABLE, NULL, 0));
}

FIXTURE_TEARDOWN(history)
{
	fickle_close(self->state);
	fickle_close(self->blank);
	raw_free(&self->raw);
	free(self->model);
}

#define CONTEXT struct __test_metadata *_metadata, FIXTURE_DATA(history) * self

static struct image image_of(CONTEXT, struct fickle_dev *dev,
			     enum fickle_view view)
{
	unsigned char buf[SPAN];
	struct image image;

	ASSERT_EQ(0, fickle_read_store(dev, view, START, buf, SPAN));
	for (int i = 0; i < SECTORS; i++) {
		int byte = raw_fill_of(buf + i * SECTOR, SECTOR);

		if (byte == RAW_MIXED)
			ASSERT_NE(RAW_MIXED, byte);
		image.sector[i] = byte;
	}
	return image;
}

static void expect_image(CONTEXT, struct fickle_dev *dev, enum fickle_view view,
			 const struct image *expected)
{
	struct image image = image_of(_metadata, self, dev, view);

	ASSERT_EQ(0, memcmp(&image, expected, sizeof(image)))
	{
		TH_LOG("view %d of %s, generator at %llu", view,
		       fickle_name(dev), (unsigned long long)self->prng.state);
	}
}

static void fail_next(CONTEXT, enum fickle_op_type op, uint64_t bytes)
{
	struct fickle_rule rule = { .ops = FICKLE_OP_BIT(op),
				    .count = 1,
				    .action = FICKLE_ACTION_ERRNO,
				    .error = EIO,
				    .bytes = bytes };

	ASSERT_LE(0, fickle_remove(self->raw.dev, 0));
	ASSERT_LT(0, fickle_inject(self->raw.dev, &rule));
}

static void step(CONTEXT, unsigned int sectors, int byte)
{
	unsigned int start = prng_below(&self->prng, sectors);
	unsigned int count = 1 + prng_below(&self->prng, sectors - start);
	uint64_t offset = START + start * SECTOR, length = count * SECTOR;
	struct model *model = self->model;
	struct raw_disk *raw = &self->raw;
	unsigned int part, end;

	switch (prng_below(&self->prng, 10)) {
	case 0:
		ASSERT_EQ(0, raw_flush(raw));
		for (int i = 0; i < SECTORS; i += model->per_unit)
			model_persist(model, i);
		model->nr_entries++;
		break;
	case 1:
		fail_next(_metadata, self, FICKLE_OP_FLUSH, 0);
		ASSERT_EQ(-EIO, raw_flush(raw));
		model->nr_entries++;
		break;
	case 2:
		part = prng_below(&self->prng, count);
		fail_next(_metadata, self, FICKLE_OP_WRITE, part * SECTOR);
		ASSERT_EQ(-EIO, raw_write_fua(raw, offset, length, byte));
		end = start + part - (start + part) % model->per_unit;
		model_write(model, start, end > start ? end - start : 0, byte,
			    false);
		break;
	case 3:
		ASSERT_EQ(0, raw_zero(raw, BLKZEROOUT, offset, length));
		model_write(model, start, count, 0, false);
		break;
	case 4:
		ASSERT_EQ(0, raw_write_fua(raw, offset, length, byte));
		model_write(model, start, count, byte, true);
		break;
	default:
		ASSERT_EQ(0, raw_write(raw, offset, length, byte));
		model_write(model, start, count, byte, false);
	}
	expect_image(_metadata, self, raw->dev, FICKLE_VIEW_CURRENT,
		     &model->current);
	expect_image(_metadata, self, raw->dev, FICKLE_VIEW_DURABLE,
		     &model->durable);
}

/* Starts afresh, and makes @steps requests within the first @sectors. */
static void play(CONTEXT, unsigned int unit, uint64_t seed, unsigned int steps,
		 unsigned int sectors, bool logged)
{
	self->prng.state = seed;
	memset(self->model, 0, sizeof(*self->model));
	self->model->per_unit = unit / SECTOR;
	ASSERT_EQ(0, raw_close(&self->raw));
	ASSERT_EQ(0, fickle_clear_log(self->raw.dev));
	ASSERT_EQ(0, fickle_copy_from(self->raw.dev, self->blank,
				      FICKLE_VIEW_DURABLE));
	ASSERT_EQ(0, raw_open(&self->raw));
	if (logged)
		ASSERT_EQ(0, fickle_start_log(self->raw.dev, 0, 0));
	for (int i = 1; i <= steps; i++)
		step(_metadata, self, sectors, i);
}

TEST_F(history, every_cut_leaves_a_state_that_the_model_allows)
{
	struct model *model = self->model;

	for (int seed = 0; seed < 30; seed++) {
		struct image image;

		/* A log keeps the cache from changing blocks in place. */
		play(_metadata, self, variant->unit, seed, 30, SECTORS,
		     seed & 1);
		ASSERT_EQ(0, fickle_cut_power(self->raw.dev, seed % 3, seed));
		image = image_of(_metadata, self, self->raw.dev,
				 FICKLE_VIEW_CURRENT);
		for (int i = 0; i < SECTORS; i += model->per_unit)
			ASSERT_TRUE(model_allows(model, &image, i));
		if (seed % 3 != FICKLE_KEEP_RANDOM)
			expect_image(_metadata, self, self->raw.dev,
				     FICKLE_VIEW_DURABLE,
				     seed % 3 ? &model->current :
						&model->durable);
	}
}

TEST_F(history, a_clone_keeps_its_moment_whatever_follows)
{
	for (int seed = 100; seed < 110; seed++) {
		struct image then;

		play(_metadata, self, variant->unit, seed, 10, SECTORS, false);
		then = self->model->current;
		ASSERT_EQ(0, fickle_copy_from(self->state, self->raw.dev,
					      FICKLE_VIEW_CURRENT));
		for (int i = 11; i < 30; i++)
			step(_metadata, self, SECTORS, i);
		expect_image(_metadata, self, self->state, FICKLE_VIEW_DURABLE,
			     &then);
	}
}

TEST_F(history, each_prefix_of_the_log_rebuilds_what_reads_saw)
{
	struct model *model = self->model;

	for (int seed = 200; seed < 210; seed++) {
		struct image expected = {};
		unsigned int next = 0;

		play(_metadata, self, variant->unit, seed, 20, SECTORS, true);
		ASSERT_EQ(0, fickle_copy_from(self->state, self->raw.dev,
					      FICKLE_VIEW_LOG_BASE));
		while (next < model->nr_versions) {
			struct fickle_log_range all = {
				.index = model->versions[next].entry
			};

			ASSERT_EQ(0, fickle_apply_log(self->state,
						      self->raw.dev, &all, 1));
			expected = model->versions[next].content;
			expect_image(_metadata, self, self->state,
				     FICKLE_VIEW_DURABLE, &expected);
			while (next < model->nr_versions &&
			       model->versions[next].entry == all.index)
				next++;
		}
	}
}

/* Builds each choice of versions for the units from sector @first to @end. */
static int enumerate(CONTEXT, struct image image,
		     struct fickle_log_range *ranges, unsigned int count,
		     unsigned int first, unsigned int end)
{
	const struct model *model = self->model;
	unsigned int next = first + model->per_unit;
	int states;

	if (first == end) {
		ASSERT_EQ(0, fickle_copy_from(self->state, self->raw.dev,
					      FICKLE_VIEW_DURABLE));
		ASSERT_EQ(0, fickle_apply_log(self->state, self->raw.dev,
					      ranges, count));
		expect_image(_metadata, self, self->state, FICKLE_VIEW_DURABLE,
			     &image);
		return 1;
	}
	states = enumerate(_metadata, self, image, ranges, count, next, end);
	for (int i = 0; i < model->nr_versions; i++) {
		const struct version *version = &model->versions[i];

		if (!version->pending || version->first != first)
			continue;
		copy_unit(model, &image, &version->content, first);
		ranges[count] =
			(struct fickle_log_range){ version->entry,
						   START + first * SECTOR,
						   model->per_unit * SECTOR };
		states += enumerate(_metadata, self, image, ranges, count + 1,
				    next, end);
	}
	return states;
}

TEST_F(history, a_short_log_can_produce_every_state_that_the_model_allows)
{
	unsigned int sectors = 3 * variant->unit / SECTOR;
	struct fickle_log_range ranges[3];
	int states = 0;

	for (int seed = 300; seed < 320; seed++) {
		play(_metadata, self, variant->unit, seed, 5, sectors, true);
		states += enumerate(_metadata, self, self->model->durable,
				    ranges, 0, 0, sectors);
	}
	EXPECT_LT(100, states);
}

TEST_HARNESS_MAIN
