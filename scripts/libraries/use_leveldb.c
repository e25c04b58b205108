// SPDX-License-Identifier: GPL-2.0-only
#include <leveldb/c.h>
#include <string.h>

int main(int argc, char **argv)
{
	leveldb_options_t *options = leveldb_options_create();
	leveldb_writeoptions_t *sync = leveldb_writeoptions_create();
	char *error = NULL;
	leveldb_t *db;

	leveldb_options_set_create_if_missing(options, 1);
	leveldb_writeoptions_set_sync(sync, 1);
	db = leveldb_open(options, "data", &error);
	if (db)
		leveldb_put(db, sync, "value", 5, argv[1], strlen(argv[1]),
			    &error);
	return !!error;
}
