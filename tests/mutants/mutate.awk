# SPDX-License-Identifier: GPL-2.0-only
# Prints a file of the kernel with a switch at each place where one of its `functions` can be
# broken, and appends "NUMBER NAME LINE" for each to `list`. Numbers follow `last`. No line moves.
#
#	if (c)      becomes  if (mutant(7) != !!(c))
#	call(x);    becomes  ({ if (!mutant(8)) call(x); });
#	a |= FLAG   becomes  a |= (mutant(9) ? 0 : FLAG)

BEGIN {
	split(functions, names)
	for (i in names)
		unseen[names[i]] = wanted[names[i]] = 1
	# Loops, checks that are off in this kernel, and what only a race between CPUs can show.
	spared = "for_each|_(un)?lock[_(]|barrier|assert|\t(smp_|trace_|might_|cond_resched|cpu_relax)"
	printf "_Bool mutant(int number); "
}

function switch_for(operator)
{
	printf "%d %s:%s:%s%d %d\n", ++last, file, current, operator, ++seen[current, operator], FNR >>list
	return "mutant(" last ")"
}

function drop_flags(code,    done, word, before)
{
	while (match(code, /[A-Za-z0-9_]+/)) {
		done = done substr(code, 1, RSTART - 1)
		word = substr(code, RSTART, RLENGTH)
		code = substr(code, RSTART + RLENGTH)
		before = done ~ /^[ \t]*$/ ? previous " " : done
		if (word ~ /^[A-Z_][A-Z0-9_]+$/ && code !~ /^\(/ &&
		    (before ~ /([^|]\|=? ?|&= ~)$/ || code ~ /^ ?\|([^|]|$)/))
			word = "(" switch_for("flag") " ? 0 : " word ")"
		done = done word
	}
	return done code
}

# Follows the parentheses of `code`, and puts `closing` after the one that ends them all.
function follow(code,    i, c)
{
	for (i = 1; i <= length(code); i++) {
		c = substr(code, i, 1)
		depth += (c == "(") - (c == ")")
		if (c == ")" && !depth && closing != "") {
			code = substr(code, 1, i) closing substr(code, i + 1)
			i += length(closing)
			closing = ""
		}
	}
	return code
}

function mutate(code,    opening, cut)
{
	if (!depth && match(code, /^\t+(\} )?(else )?if /)) {
		cut = RLENGTH
		opening = "(" switch_for("negate") " != !!"
		closing = ")"
	} else if (!depth && previous ~ /([;{}:)]|else)$/ && match(code, /^\t+[a-z_][a-z0-9_]*\(/) &&
		   substr(code, 1, RLENGTH) !~ spared) {
		match(code, /^\t+/)
		cut = RLENGTH
		opening = "({ if (!" switch_for("call") ") "
		closing = "; })"
	}
	return substr(code, 1, cut) opening follow(drop_flags(substr(code, cut + 1)))
}

/^SYSCALL_DEFINE/ {
	split($0, words, /[(,)]/)
	defined = "sys_" words[2]
}

/^[a-z_].*\(/ {
	split($0, words, /\(/)
	defined = words[1]
	sub(/.*[ *]/, "", defined)
}

/^\{/ && defined in wanted {
	current = defined
	delete unseen[current]
}

/^\}/ {
	current = defined = ""
}

current != "" {
	optional += ($0 ~ /^#if/) - ($0 ~ /^#endif/)
	if (!optional && !/^#|^\tcase |^[ \t]*(\/?\*[ *\/]|\/?\*$|\/\/|$)/) {
		code = $0
		comment = match(code, /[ \t]*\/[*\/].*/) ? substr(code, RSTART) : ""
		code = substr(code, 1, length(code) - length(comment))
		$0 = mutate(code) comment
		previous = code
	}
}

{
	print
}

END {
	for (name in unseen) {
		printf "mutants: %s has no function %s\n", file, name >"/dev/stderr"
		failed = 1
	}
	exit failed
}
