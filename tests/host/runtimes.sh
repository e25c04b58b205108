#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Findings and fixes for programs that have a runtime. unit:frames has the stacks.
. selftests/lib/tap.sh
. tests/host/lib/model.sh

# program FILE: saves the input in a new folder, which becomes the current one.
program()
{
	mkdir -p "$scratch/w/$(dirname "$1")"
	cd "$scratch/w" || return
	cat >"$1"
	echo old >config
	echo older >other
}

two_mistakes_are_two_findings_until_they_are_fixed()
{
	program app.py <<-'END'
		import os, sys
		def replace(name, flushes):
		    with open("new", "w") as file:
		        file.write("new")
		        if flushes: file.flush()
		        os.fsync(file.fileno())
		    os.replace("new", name)
		replace("config", "fixed" in sys.argv)
		replace("config", True)
		if "fixed" in sys.argv: replace("other", True)
		else: print("new", file=open("other", "w"))
	END
	power 1 -- python3 app.py
	expect_equal "$(query '[.findings[].sites[0].frames[0].line] | sort | join(" ")')" '3 11'
	expect_contains "$out" 'fsync new after a flush(), at the end of the block at app.py:3'
	power 0 -- python3 app.py fixed
}

a_record_that_is_removed_again_may_be_a_journal()
{
	program app.sh <<-'END'
		cat -n other >new && sync new && mv new undo && sync .
		echo new >other && sync other && rm undo
	END
	power 3 -- sh app.sh
	expect_contains "$out" 'give --view: other'
}

a_package_does_not_hide_the_line_that_called_it()
{
	program node_modules/keep/index.js <<-'END'
		const save = (name, depth) => depth ? save(name, depth - 1) : require("fs").writeFileSync(name, "new");
		module.exports = name => save(name, 20);
	END
	printf '%s\n' 'const keep = require("keep");' 'keep("config");' >app.js
	power 1 -- node app.js
	expect_contains "$out" 'in save() at node_modules/keep/index.js:1 from <anonymous> at app.js:2'
	expect_equal "$(jq -r '.runs[0].results[0].locations[0].physicalLocation |
		"\(.artifactLocation.uri):\(.region.startLine)"' "$scratch/out/report.sarif")" app.js:2
}

advice_spans_an_await()
{
	program app.js <<-'END'
		const fs = require("fs/promises");
		const fill = name => fs.writeFile(name, "new");
		(async function save() {
			await fill("new");
			await fs.rename("new", "config");
		})();
	END
	power 1 -- node app.js
	expect_contains "$out" 'belongs between app.js:4 and app.js:5.'
}

an_unknown_runtime_is_noted()
{
	program python2.7 <"$(command -v tee)"
	chmod +x python2.7
	power 1 -- sh -c 'echo new | ./python2.7 config'
	expect_contains "$out" 'note: python2.7 is not CPython 3.11'
}

tap_test two_mistakes_are_two_findings_until_they_are_fixed
tap_test a_record_that_is_removed_again_may_be_a_journal
tap_test a_package_does_not_hide_the_line_that_called_it
tap_test advice_spans_an_await
tap_test an_unknown_runtime_is_noted
tap_done
