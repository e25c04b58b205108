#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# On a real filesystem too, findings name the lines of programs that have a runtime.
# test-tags: slow
cd "$(dirname "$0")" || exit 1
# shellcheck source=selftests/lib/tap.sh
. ../lib/tap.sh

# saves RUNTIME FILE: the source is the input, and its second line is at fault.
saves()
{
	cd "$scratch" || return
	cat >"$2"
	echo old >config
	expect_status 1 fickle check --fs ext4 --faults power --runs metadata-first -- "$@"
	expect_contains "$out" "$2:2"
}

python_overwrites()
{
	saves /usr/bin/python3 save.py <<-'END'
		import pathlib
		pathlib.Path("config").write_text("new")
	END
}

node_overwrites()
{
	saves node save.js <<-'END'
		const { writeFile } = require("fs/promises");
		writeFile("config", "new");
	END
}

tap_test python_overwrites
tap_test node_overwrites
tap_done
