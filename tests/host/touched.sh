#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A check judges the files that a command changes, wherever they are, and no others. On the model.
# shellcheck disable=SC2016,SC2088 # the commands expand their own variables; reports say ~/
. selftests/lib/command.sh
. tests/host/lib/users.sh

where=(--fs posix --faults power -j 1 --max-states 40)

enter_home()
{
	enter_folder
	unset XDG_CACHE_HOME
	export HOME=$scratch/home
	mkdir -p ~/.config/app
	echo settings >~/.config/app/rc
}

snapshot()
{
	(cd "$scratch" && find files home -printf '%p %m %s %T@\n' | sort)
}

# as USER STATUS SCRIPT [OPTION...]: like check_shell, and the user's files must stay as they are.
as()
{
	local before

	before=$(snapshot)
	expect_status "$2" "$1" fickle check "${where[@]}" "${@:4}" -- sh -c "$3"
	out=$(tr -s ' \n' ' ' <<<"$out")
	expect_equal "$(snapshot)" "$before"
}

files_in_the_home_folder_are_judged()
{
	enter_home
	as "$1" 1 "test \$(pwd -P) = $PWD && echo new >~/.config/app/rc && echo more >>config"
	expect_contains "$out" 'new content was safe: ~/.config/app/rc'
	expect_contains "$out" 'files judged: config, ~/.config/app/rc'
	as "$1" 0 'cd ~/.config/app && echo new >tmp && sync tmp && mv tmp rc && sync .'
}

# A copy, which mv makes after EXDEV, would be a finding. Perl gives up instead.
renames_are_as_they_would_be()
{
	enter_home
	mkdir -p data/inner
	echo record >data/inner/db
	as "$1" 0 'echo new >tmp && sync tmp && mv tmp ~/.config/app/rc && sync ~/.config/app'
	as "$1" 1 'echo new >tmp && mv tmp ~/.config/app/rc'
	expect_contains "$out" 'not synced before the rename: ~/.config/app/rc'
	as "$1" 0 'perl -e "rename(q(data), q(moved)) or die" && sync . && grep -q record moved/inner/db'
	as "$1" 0 't=$(mktemp -p ..) && echo new >$t && sync $t && mv $t config && sync .'
	[ "$(stat -c %d .)" = "$(stat -c %d /var/tmp)" ] || return 0
	as "$1" 0 't=$(mktemp -p /var/tmp) && echo new >$t && sync $t && mv $t config && sync .'
}

a_file_elsewhere_has_its_whole_path()
{
	enter_home
	echo old >../beside
	check_shell 1 'echo new >../beside'
	expect_contains "$out" "was safe: $scratch/beside"
	mkdir ./~ && echo old >./~/file
	check_shell 1 'echo new >./~/file'
	expect_contains "$out" 'was safe: ./~/file'
}

caches_and_new_temporary_files_raise_no_alarm()
{
	local cached='~/.cache/index __pycache__/a.pyc target/deep/o'

	enter_home
	mkdir -p ~/.cache __pycache__ target/deep
	touch target/CACHEDIR.TAG
	eval "tee $cached <a >/dev/null"
	check_shell 0 "tee $cached \$(mktemp) <b >/dev/null && mkdir new && : >new/CACHEDIR.TAG && : >new/x &&
		echo new >tmp && $commit" --durable --out ../out
	expect_equal "$(jq -r '.extra.files_not_judged | join(" ")' ../out/report.json)" \
		'/tmp __pycache__ new target ~/.cache'
	check_shell 3 'echo new >~/.cache/index'
	expect_contains "$out" 'changed only files that are not judged: ~/.cache'
	cd target/deep
	check_shell 1 'echo new >o'
}

ignore_adds_to_them()
{
	local script="echo x >a && sed -i s/2/3/ b && echo x >~/.config/app/rc && echo new >tmp && $commit"

	enter_home
	check_shell 0 "$script" --ignore '[ab]' --ignore '~/.config'
	check_shell 1 "$script" --ignore '[ab]' --out ../out
	expect_lacks "$out" ' a holds'
	check 1 --again ../out/report.json
	expect_lacks "$out" ' a holds'
}

only_what_is_changed_counts_against_the_limit()
{
	enter_home
	fallocate -l 257M big
	check_shell 1 'head -c 1 big >config' --out ../out
	[ "$(du -sk ../out | cut -f 1)" -lt 1024 ]
	check_shell 2 'rm big'
	expect_contains "$err" 'big: holds more than 256 MiB'
}

endless_writing_is_refused()
{
	enter_home
	check_shell 2 'yes >config' --log-limit 1M
	expect_contains "$err" 'limit of 1 MiB'
}

a_crowded_folder_shows_what_is_asked_for()
{
	enter_home
	seq -f 'other%g' 300 | xargs touch
	check_shell 0 "test -e other7 && cat other8 a >tmp && $commit" --view 'ls other9 && cat config'
	check_shell 0 "set -- other*; test \$# = 300 && echo new >tmp && $commit"
}

# Only a run with a failed sync touches the first, and only the check of a state moves the second.
a_later_run_widens_the_set()
{
	enter_home
	where=(--fs posix -j "$1" --max-states 40)
	check_shell 1 "echo new >tmp && $commit || { : >~/.config/app/rc; exit 1; }" --faults fsync
	expect_contains "$err" 'the check starts again'
	expect_contains "$out" '~/.config/app/rc holds neither'
	check_shell 0 'echo new >config' --faults power --verify 'grep -qx -e old -e new config || mv a config'
}

a_finding_holds_no_bystander()
{
	enter_home
	echo KEY=read-secret >.env
	echo unread-secret >unread-name
	echo 'cat config' >show
	check 1 --out ../out --setup 'echo made >by-setup' "$@"
	if grep -r -e -secret -e unread-name ../out; then fail 'a bystander is there'; fi
	expect_replays ../out RECURRED
	expect_lacks "$out" .env
	echo KEY=other >.env
	expect_replays ../out 'changed      .env'
	cd .. && mv files moved && rm moved/.env
	set -- out/*.fickle
	expect_status 1 fickle replay "$1" --from moved
	expect_contains "$out" 'missing      .env'
	expect_status 0 fickle replay "$1" --from moved --verify 'test -s a && grep -q made by-setup'
}

a_scenario_is_told_of_files_outside()
{
	enter_home
	check 0 "$@" --run "echo x >~/.config/app/rc; echo x >$PWD/a; : >\$(mktemp); echo x >config" \
		--verify 'grep -q settings ~/.config/app/rc && grep -q old "$FICKLE_SCENARIO/config"'
	expect_contains "$out" 'run changed '
	expect_contains "$out" '~/.config/app/rc, outside its folder'
}

another_user_gets_copies_of_its_own()
{
	needs_root
	enter_home
	chmod a+rx "$tap_scratch"
	check_shell 1 'test -O a && echo new >config' --user nobody
	echo unread-secret >other
	chown -R nobody .
	check_shell 1 'test -O a && echo new >config' --user nobody --out ../out
	if grep -r unread-secret ../out; then fail 'the owner needs no copies'; fi
}

a_file_of_another_group_is_judged_without_root()
{
	needs_root
	enter_home
	unprivileged true
	chgrp -R 4343 .
	expect_status 1 setpriv --reuid 4242 --regid 4242 --groups 4343 "$tap_scratch/bin/fickle" check "${where[@]}" \
		-- sh -c 'echo new >config; true'
	expect_contains "$out" 'config holds neither'
}

a_recording_follows_the_files_and_not_their_folder()
{
	enter_home
	check_shell 1 'echo new >config' --recording ../runs
	cp -r . ../copy
	check_shell 1 'echo new >config' --recording ../runs --from ../copy
	echo other >../copy/config
	check_shell 2 'echo new >config' --recording ../runs --from ../copy
	expect_contains "$err" 'a folder with another config'
}

for user in command unprivileged; do
	tap_test files_in_the_home_folder_are_judged $user
	tap_test renames_are_as_they_would_be $user
done
tap_test a_file_elsewhere_has_its_whole_path
tap_test caches_and_new_temporary_files_raise_no_alarm
tap_test ignore_adds_to_them
tap_test only_what_is_changed_counts_against_the_limit
tap_test endless_writing_is_refused
tap_test a_crowded_folder_shows_what_is_asked_for
tap_test a_later_run_widens_the_set 1
tap_test a_later_run_widens_the_set 2
tap_test a_finding_holds_no_bystander --from . --view 'sh show' -- sh -c '. ./.env; echo new >config'
tap_test a_finding_holds_no_bystander --from . --view 'sh show' --run '. ./.env; echo new >config'
tap_test a_scenario_is_told_of_files_outside
tap_test a_scenario_is_told_of_files_outside --from .
tap_test a_recording_follows_the_files_and_not_their_folder
tap_test another_user_gets_copies_of_its_own
tap_test a_file_of_another_group_is_judged_without_root
tap_done
