// SPDX-License-Identifier: GPL-2.0-only
/* The database must open, and each acknowledged key must have itself as value. */
#include <err.h>
#include <lmdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void must(int error, const char *what)
{
	if (error)
		errx(1, "%s: %s", what, mdb_strerror(error));
}

int main(void)
{
	const char *path = getenv("FICKLE_ACKS");
	FILE *acks = path ? fopen(path, "r") : NULL;
	char name[32];
	MDB_env *env;
	MDB_txn *txn;
	MDB_dbi db;

	if (!acks)
		errx(1, "cannot read $FICKLE_ACKS");
	must(mdb_env_create(&env), "create");
	must(mdb_env_open(env, ".", 0, 0644), "open");
	must(mdb_txn_begin(env, NULL, MDB_RDONLY, &txn), "begin");
	must(mdb_dbi_open(txn, NULL, 0, &db), "open");
	while (fscanf(acks, "%31[^\n]\n", name) == 1) {
		MDB_val key = { strlen(name), name }, value;

		must(mdb_get(txn, db, &key, &value), name);
		if (value.mv_size != key.mv_size ||
		    memcmp(value.mv_data, name, key.mv_size) != 0)
			errx(1, "\"%s\" was acknowledged, but has changed",
			     name);
	}
	mdb_txn_abort(txn);
	mdb_env_close(env);
	return 0;
}
