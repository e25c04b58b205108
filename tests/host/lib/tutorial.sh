# SPDX-License-Identifier: GPL-2.0-only
# Runs the commands of a page of the manual, and compares their output with what it shows.
# shellcheck shell=bash disable=SC2154

# Prints each line of the page's code blocks, unindented, after "console " or "file NAME ".
tutorial_blocks()
{
	awk '
		function indent() { return match($0, /[^ ]/) }
		/^ *\.\. code-block::/ { kind = $3; outer = indent(); inner = 0; name = ""; next }
		kind == "" { next }
		/^ *$/ { if (inner && name) print "file", name, ""; next }
		indent() <= outer { kind = ""; next }
		!inner && $1 == ":caption:" { name = $2; print "new", name; next }
		!inner && $1 ~ /^:[a-z-]+:$/ { next }
		!inner { inner = indent() }
		name { print "file", name, substr($0, inner); next }
		kind == "console" { print "console", substr($0, inner) }
		END { print "end" }' "$1"
}

tutorial_blur()
{
	sed -E 's/[0-9]+([.,][0-9]+)*/0/g; s/[[:space:]]+/ /g; s/^ //; s/ $//'
}

# Runs the pending command in this shell. The long names keep clear of a page's own variables.
tutorial_step()
{
	local tutorial_status=0 tutorial_wanted=0 tutorial_printed tutorial_piece

	[ -n "$tutorial_command" ] || return 0
	[[ ! $tutorial_command =~ \#\ status\ ([0-9]+) ]] || tutorial_wanted=${BASH_REMATCH[1]}
	echo "\$ $tutorial_command"
	eval "$tutorial_command" >"$scratch.out" 2>&1 </dev/null || tutorial_status=$?
	cat "$scratch.out"
	[ "$tutorial_status" = "$tutorial_wanted" ] ||
		fail "status $tutorial_status, not $tutorial_wanted"

	tutorial_printed=$(tutorial_blur <"$scratch.out")
	while read -r tutorial_piece; do
		[[ $tutorial_printed == *"$tutorial_piece"* ]] ||
			fail "the page shows '$tutorial_piece', which was not printed"
	done < <(tutorial_blur <<<"${tutorial_shown//.../$'\n'}")
	tutorial_command=
	tutorial_steps=$((tutorial_steps + 1))
}

follow_tutorial()
{
	local tutorial_command='' tutorial_shown='' tutorial_steps=0 tutorial_lines
	local tutorial_line tutorial_text

	mapfile -t tutorial_lines < <(tutorial_blocks "$1")
	cp -r "$BUILD/examples" "$scratch"
	ln -s "$BUILD" "$scratch/build"
	cd "$scratch" || return
	for tutorial_line in "${tutorial_lines[@]}"; do
		tutorial_text=${tutorial_line#* }
		case $tutorial_line in
		'console $ '*)
			tutorial_step
			tutorial_command=${tutorial_text#'$ '}
			tutorial_shown=
			;;
		console*)
			if [[ $tutorial_command == *\\ || -z $tutorial_shown && $tutorial_text == '>'* ]]; then
				tutorial_text=${tutorial_text#>}
				tutorial_command+=$'\n'${tutorial_text# }
			else
				tutorial_shown+=$tutorial_text$'\n'
			fi
			;;
		new*)
			tutorial_step
			install -D /dev/null "$tutorial_text"
			;;
		file*) printf '%s\n' "${tutorial_text#* }" >>"${tutorial_text%% *}" ;;
		end) tutorial_step ;;
		esac
	done
	[ $tutorial_steps -gt 0 ] || fail "$1 has no commands to run"
}
