// SPDX-License-Identifier: GPL-2.0-only
/* With MDB_NOSYNC, a commit returns once its pages are in the page cache. */
#include <err.h>
#include <lmdb.h>
#include <stdio.h>

static void must(int error)
{
	if (error)
		errx(1, "%s", mdb_strerror(error));
}

int main(void)
{
	MDB_env *env;

	must(mdb_env_create(&env));
	must(mdb_env_open(env, ".", MDB_NOSYNC, 0644));
	for (int i = 0; i < 3; i++) {
		char name[32];
		MDB_val key = { .mv_data = name };
		MDB_stat status;
		MDB_txn *txn;
		MDB_dbi db;

		must(mdb_txn_begin(env, NULL, 0, &txn));
		must(mdb_dbi_open(txn, NULL, 0, &db));
		must(mdb_stat(txn, db, &status));
		key.mv_size = snprintf(name, sizeof(name), "key %zu",
				       status.ms_entries + 1);
		must(mdb_put(txn, db, &key, &key, 0));
		must(mdb_txn_commit(txn));
		puts(name);
		fflush(stdout);
	}
	mdb_env_close(env);
	return 0;
}
