# SPDX-License-Identifier: GPL-2.0-only
# Prints a file of the kernel with a switch at each place where one of its `functions` can be
# broken, and appends "NUMBER NAME LINE" for each to `list`. Numbers follow `last`. No line moves.
#
#	if (c)      becomes  if (mutant(7) != !!(c))
#	call(x);    becomes  ({ if (!mutant(8)) call(x); });
#	a |= FLAG   becomes  a |= (mutant(9) ? 0 : FLAG)
#	a = b;      becomes  ({ if (!mutant(10)) a = b; });
#	call(p, n)  becomes  call(p, ((n) != 0 && mutant(11) ? 0 : n))

BEGIN {
	split(functions, names)
	for (i in names)
		unseen[names[i]] = wanted[names[i]] = 1
	# Loops, what does nothing in this kernel, and what only a race between CPUs can show.
	spared = "for_each|(^|_)(un|try)?lock(_|$)|barrier|assert|debug|^flush_dcache|^fscrypt_set|" \
		 "^(smp_|trace_|might_|sched_annotate|cond_resched|cpu_relax)"
	# These take types, names or places, or are no calls at all.
	macro = "^$|^[A-Z_]+$|^(un)?likely$|_of$|^(size|offset)of$|_entry$|_t$|_to_cmd$|^data_race$|" \
		"(get|put)_user$|^(struct_size|kfree_rcu|fd_[a-z]+|fdput|test_opt2?)$|" \
		"^btrfs_(test_opt|fs_incompat|item_ptr|err)$"
	pointer = "(dev|sb|file|files|filp|mapping|iter|root|node|list|ctx|wq|journal|cachep?|_data|name|" \
		  "eb|ws|private|creds|eventfd|host|mount|uring|page|entries|bvec|for_commit|_cb|_cmp)$|" \
		  "^(ring_folios|nodes)\\[|^(res_)?(in|out|ex)$"
	printf "%s", "_Pragma(\"GCC diagnostic ignored \\\"-Wmaybe-uninitialized\\\"\") "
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

# A null pointer would only crash, which says nothing about a test. Members go by their names.
function is_number(argument,    name)
{
	name = argument
	sub(/ .*/, "", name)
	sub(/.*[.>]/, "", name)
	return argument !~ /^(0|NULL|false|current|GFP_[A-Z]+)?$|^[&*]|["()?]/ &&
	       !(name in not_number) && name !~ pointer
}

# The copy of an argument that is only compared with zero. A flag dropped there would change nothing.
function without_flags(argument)
{
	gsub(/ \| /, " ^ ", argument)
	return argument
}

# `callee` has the name before each open parenthesis. An argument must lie within one line.
function zero_arguments(code,    done, c, start, argument)
{
	start = previous ~ /[(,]$/
	while (match(code, /[(),]/)) {
		c = substr(code, RSTART, 1)
		argument = substr(code, 1, RSTART - 1)
		code = substr(code, RSTART + 1)
		if (c == "(") {
			match(argument, /[A-Za-z0-9_]*$/)
			callee[++level] = substr(argument, RSTART)
		} else if (start && level && callee[level] !~ macro && callee[level] !~ spared) {
			match(argument, /^[ \t]*/)
			done = done substr(argument, 1, RLENGTH)
			argument = substr(argument, RLENGTH + 1)
			if (is_number(argument))
				argument = "((" without_flags(argument) ") != 0 && " switch_for("zero") " ? 0 : " argument ")"
		}
		level -= c == ")"
		start = c != ")"
		done = done argument c
	}
	return done code
}

# Follows the parentheses of `code`, and puts `closing` at the first `end` outside them all.
function follow(code,    i, c)
{
	for (i = 1; i <= length(code); i++) {
		c = substr(code, i, 1)
		depth += (c == "(") - (c == ")")
		if (c == end && !depth) {
			code = substr(code, 1, i) closing substr(code, i + 1)
			i += length(closing)
			end = ""
		}
	}
	return code
}

# To drop the assignment of one flag is to drop the flag.
function statement_operator(code)
{
	sub(/^\t+/, "", code)
	if (match(code, /^[a-z_][a-z0-9_]*\(/))
		return substr(code, 1, RLENGTH - 1) ~ spared ? "" : "call"
	if (code ~ /^\*?[a-z_][][A-Za-z0-9_.>-]*( ([-+|&^%\/]|>>)?=( |$)|\+\+;|--;)/)
		return code ~ /(\|= |&= ~)[A-Z_0-9]+;/ ? "" : "assign"
}

function mutate(code,    opening, cut, operator)
{
	if (!depth && match(code, /^\t+(\} )?(else )?if /)) {
		cut = RLENGTH
		opening = "(" switch_for("negate") " != !!"
		end = closing = ")"
	} else if (!depth && previous ~ /([;{}:)]|else)$/ && (operator = statement_operator(code))) {
		match(code, /^\t+/)
		cut = RLENGTH
		opening = "({ if (!" switch_for(operator) ") "
		end = ";"
		closing = " });"
	}
	return substr(code, 1, cut) opening follow(drop_flags(zero_arguments(substr(code, cut + 1))))
}

# Pointers, arrays, structures and functions.
function note_declarations(code,    name)
{
	while (match(code, /\*[a-z_][a-z0-9_]*|struct [a-z0-9_]+ [a-z_]+|[a-z_0-9]+[[(]/)) {
		name = substr(code, RSTART, RLENGTH)
		code = substr(code, RSTART + RLENGTH)
		gsub(/.*[* ]|[[(]/, "", name)
		not_number[name] = 1
	}
}

/^SYSCALL_DEFINE/ {
	split($0, words, /[(,)]/)
	defined = "sys_" words[2]
}

/^[a-z_].*\(/ && !/^__(acquires|releases)/ {
	split($0, words, /\(/)
	defined = words[1]
	sub(/.*[ *]/, "", defined)
}

defined in wanted && !/^[ \t]*\/?\*[ *]/ {
	note_declarations($0)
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
