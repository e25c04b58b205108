#compdef fickle
# SPDX-License-Identifier: GPL-2.0-only
# Completion for fickle(1) in zsh.

local -a offered
offered=(${(f)"$(${~words[1]} complete -- "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
if (( $#offered )); then
	compadd -a offered
else
	compset -P '--[^=]#='
	_files
fi
