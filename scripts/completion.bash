# SPDX-License-Identifier: GPL-2.0-only
# Completion for fickle(1) in bash. With no words to offer, bash falls back to file names.
# shellcheck shell=bash

_fickle()
{
	local words=() word joined=

	# Bash makes three words of --name=value, and replaces only the last.
	for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
		if [[ ${#words[@]} -gt 0 && ($word == = || -n $joined) ]]; then
			words[-1]+=$word
		else
			words+=("$word")
		fi
		joined=
		[ "$word" != = ] || joined=1
	done
	mapfile -t COMPREPLY < <("${1/#\~/$HOME}" complete -- "${words[@]}" 2>/dev/null)
	[[ $COMP_WORDBREAKS != *=* ]] || COMPREPLY=("${COMPREPLY[@]#*=}")
}
complete -o default -F _fickle fickle
