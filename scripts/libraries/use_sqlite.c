// SPDX-License-Identifier: GPL-2.0-only
#include <sqlite3.h>
#include <stddef.h>

int main(int argc, char **argv)
{
	char *sql = sqlite3_mprintf(
		"create table if not exists t (x); insert into t values (%Q)",
		argv[1]);
	sqlite3 *db;

	return sqlite3_open("data", &db) ||
	       sqlite3_exec(db, sql, NULL, NULL, NULL) || sqlite3_close(db);
}
