// SPDX-License-Identifier: GPL-2.0-only
/* The database must open, and each acknowledged key must have itself as value. */
#include <err.h>
#include <leveldb/c.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
	leveldb_readoptions_t *how = leveldb_readoptions_create();
	leveldb_options_t *options = leveldb_options_create();
	const char *path = getenv("FICKLE_ACKS");
	FILE *acks = path ? fopen(path, "r") : NULL;
	char *error = NULL, key[16];
	leveldb_t *db;

	if (!acks)
		errx(1, "cannot read $FICKLE_ACKS");
	/* The cut may have come before there was a database. */
	leveldb_options_set_create_if_missing(options, true);
	db = leveldb_open(options, "db", &error);
	if (error)
		errx(1, "%s", error);
	while (fscanf(acks, "%15[^\n]\n", key) == 1) {
		size_t size = strlen(key), got;
		char *value = leveldb_get(db, how, key, size, &got, &error);

		if (!value || got != size || memcmp(value, key, size) != 0)
			errx(1, "\"%s\" was acknowledged, but: %s", key,
			     error ?: "it is gone or changed");
		leveldb_free(value);
	}
	leveldb_close(db);
	leveldb_options_destroy(options);
	leveldb_readoptions_destroy(how);
	return 0;
}
