#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The manual builds, and a tutorial that is wrong would be noticed.
. selftests/lib/tap.sh
. tests/host/lib/tutorial.sh

builds_without_warnings()
{
	FICKLE=$BUILD/bin/fickle sphinx-build -q -W --keep-going -b html Documentation "$scratch"
	grep -q 'Usage: fickle vm' "$scratch/commands.html"
}

# tutorial_ends_with STATUS COMMENT OUTPUT
tutorial_ends_with()
{
	cat >"$scratch.rst" <<-END
		.. code-block:: sh
		   :caption: folder/greet

		   echo "said \$1 in 12.5 s"
		   exit 1

		Text.

		.. code-block:: console

		   \$ word=hello
		   \$ folder/greet \\
		         \$word $2
		   $3
	END
	expect_status "$1" follow_in_subshell "$scratch.rst"
}

follow_in_subshell()
{
	(scratch=$(mktemp -d -p "$scratch") && follow_tutorial "$1")
}

tap_test builds_without_warnings
tap_test tutorial_ends_with 0 '# status 1' 'said hello ... 3 s'
tap_test tutorial_ends_with 1 '' 'said hello'
tap_test tutorial_ends_with 1 '# status 1' 'said goodbye'
tap_done
