// SPDX-License-Identifier: GPL-2.0-only
/* Keeps verdicts where every job can find them, for states that are equal. */
#include <xxhash.h>

#include "check/oracle/judge.h"
#include "check/source/recording.h"
#include "util/shared.h"

/* Equal states share only this. Their causes may still differ. */
struct memo {
	enum outcome outcome;
	int status;
	const char *doubt;
	char path[];
};

uint64_t memo_context(const struct state *state, GVariant *expectation)
{
	size_t size;
	const char *acks = state_output(state, &size);
	uint64_t context = XXH3_64bits_withSeed(
		acks, size, 2 * state->recording->fault.family + state->cut);

	if (!expectation)
		return context;
	return XXH3_64bits_withSeed(g_variant_get_data(expectation),
				    g_variant_get_size(expectation), context);
}

/* A hasty hang is kept apart, to be passed over if in doubt. */
static uint64_t key_for(uint64_t context, uint64_t files, bool hasty)
{
	return XXH3_64bits_withSeed(&files, sizeof(files), context + hasty);
}

bool memo_recall(uint64_t context, uint64_t files, bool hasty,
		 struct judgement *judgement)
{
	const struct memo *memo =
		files ? shared_get(key_for(context, files, hasty), NULL) : NULL;

	if (!memo)
		return false;
	judgement->equal = true;
	judgement->hasty = hasty;
	judgement->decision.outcome = memo->outcome;
	judgement->decision.result.status = memo->status;
	judgement->decision.doubt = memo->doubt;
	judgement->decision.path = *memo->path ? g_intern_string(memo->path) :
						 NULL;
	return true;
}

void memo_keep(uint64_t context, uint64_t files,
	       const struct judgement *judgement)
{
	const struct decision *decision = &judgement->decision;
	size_t size = sizeof(struct memo) + strlen(decision->path ?: "") + 1;
	g_autofree struct memo *memo = g_malloc0(size);

	memo->outcome = decision->outcome;
	memo->status = decision->result.status;
	memo->doubt = decision->doubt;
	g_stpcpy(memo->path, decision->path ?: "");
	if (files)
		shared_put(key_for(context, files, judgement->hasty), memo,
			   size);
}
