// SPDX-License-Identifier: GPL-2.0-only
/* Without sync, a put returns once its record is in the page cache. */
#include <err.h>
#include <leveldb/c.h>
#include <stdbool.h>
#include <stdio.h>

int main(void)
{
	leveldb_writeoptions_t *how = leveldb_writeoptions_create();
	leveldb_options_t *options = leveldb_options_create();
	char *error = NULL;
	leveldb_t *db;

	leveldb_writeoptions_set_sync(how, false);
	leveldb_options_set_create_if_missing(options, true);
	db = leveldb_open(options, "db", &error);
	if (error)
		errx(1, "%s", error);
	for (int n = 1; n <= 3; n++) {
		char key[16];
		size_t size = snprintf(key, sizeof(key), "key %d", n);

		leveldb_put(db, how, key, size, key, size, &error);
		if (error)
			errx(1, "%s", error);
		puts(key);
		fflush(stdout);
	}
	leveldb_close(db);
	leveldb_options_destroy(options);
	leveldb_writeoptions_destroy(how);
	return 0;
}
