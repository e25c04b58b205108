#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Cuts the power under an unmodified sqlite3, with two of its settings. "make demo" runs this.
examples=$(dirname "$0")

# check STATUS SCENARIO FLAG...
check()
{
	expected=$1 scenario=$examples/$2
	shift 2
	printf '\n$ fickle check %s --faults power %s\n' "$scenario" "$*"
	fickle check "$scenario" --faults power "$@"
	status=$?
	if [ $status != "$expected" ]; then
		echo "demo: the check ended with status $status, and $expected was expected" >&2
		exit 1
	fi
}

cat <<TEXT
sqlite3 $(sqlite3 --version | cut -d ' ' -f 1) commits three rows, and prints a line after each. fickle records what it does to
its files, and builds the states that a power cut could leave. In each, every printed commit
must still be there.

First with SQLite's defaults, journal_mode=DELETE and synchronous=FULL. The states come from a
model of what POSIX allows, which needs no VM.
TEXT
check 1 sqlite-full --fs posix --budget 5s

cat <<TEXT

A power cut undid an acknowledged commit. That is no bug in SQLite, which documents it under
"PRAGMA synchronous": in DELETE mode, a commit that a power cut closely follows is durable only
with synchronous=EXTRA, which also syncs the directory.

Does a real filesystem do that? This check boots a VM with ext4. The first time, it fetches a
kernel and builds the module.
TEXT
check 1 sqlite-full --fs ext4 --max-states 10

cat <<TEXT

It does. Now with EXTRA, on both.
TEXT
check 0 sqlite-extra --fs posix,ext4 --budget 30s

cat <<TEXT

With EXTRA, none of the explored states loses a commit. To check a command of your own, run
"fickle check -- COMMAND" in the folder that holds its files.
TEXT
