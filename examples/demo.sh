#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Cuts the power under an unmodified sqlite3, with two of its settings. "make demo" runs this.
examples=$(dirname "$0")

# check SCENARIO STATUS
check()
{
	printf '\n$ fickle check %s --faults power --budget 30s\n' "$examples/$1"
	fickle check "$examples/$1" --faults power --budget 30s
	status=$?
	if [ $status != "$2" ]; then
		echo "demo: the check ended with status $status, and $2 was expected" >&2
		exit 1
	fi
}

cat <<TEXT
sqlite3 $(sqlite3 --version | cut -d ' ' -f 1) commits three rows, and prints a line after each. In a VM, fickle records
what it writes, and builds the disks that a power cut could leave. On each, every printed
commit must still be there.

First with journal_mode=DELETE and synchronous=FULL, which are SQLite's defaults.
TEXT
check sqlite-full 1

cat <<TEXT

A power cut undid an acknowledged commit. That is no bug in SQLite, which documents it under
"PRAGMA synchronous": in DELETE mode, a commit that a power cut closely follows is durable only
with synchronous=EXTRA, which also syncs the directory. So now with EXTRA.
TEXT
check sqlite-extra 0

cat <<TEXT

With EXTRA, none of the explored states loses a commit.
To check a program of your own, copy $examples/sqlite-full and change its three scripts.
TEXT
