#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The last commit on clean Debian systems, in the hands of a user who is not root. The systems
# lack the security archive. SUITES names them.
# test-tags: slow timeout=10800
. selftests/lib/tap.sh

given=$tap_scratch/given
forgetful=(check --run 'echo new >tmp && mv tmp config && echo saved' --budget 20s
	--verify '! grep -q saved "$FICKLE_ACKS" || grep -q new config')

make_repository_and_package()
{
	mkdir "$given"
	git init -q --bare -b main "$given/fickle.git"
	git push -q "$given/fickle.git" HEAD:refs/heads/main
	git clone -q "$given/fickle.git" "$scratch/clone"
	make -C "$scratch/clone" deb
	cp "$scratch"/clone/build/deb/fickle_*.deb "$given/fickle.deb"
	rm -rf "$scratch/clone"
}

# inside COMMAND...: as root in $root.
inside()
{
	unshare --mount sh -ec 'for folder in dev proc sys; do mount --rbind /$folder "$0/$folder"; done
		exec chroot "$0" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"' "$root" "$@"
}

as_user()
{
	inside su - user -c "export FICKLE_ACCEL=${FICKLE_ACCEL-}; $1"
}

# new_system SUITE: sets $root to a clean copy, which lasts as long as the test.
new_system()
{
	local clean=$tap_scratch/$1 mirror

	[ "$(id -u)" = 0 ] || skip "making a system needs root"
	if [ ! -d "$clean" ]; then
		mirror=$(. scripts/lib.sh && has_archive && [ "$family" = debian ] &&
			host_sources | awk '$2 !~ /-/ { print $1; exit }') || skip "this needs Debian's mirror"
		apt-config dump Acquire::{http,https,Check-Date,Check-Valid-Until} >"$scratch/apt.conf"
		unshare --mount mmdebstrap --quiet --variant=apt --include=passwd,login,ca-certificates \
			--aptopt="$scratch/apt.conf" --dpkgopt=force-unsafe-io "$1" "$scratch/new" "$mirror"
		root=$scratch/new inside useradd --create-home user
		cp -r "$given"/* "$scratch/new/srv"
		root=$scratch/new inside chown -R user /srv
		mv "$scratch/new" "$clean"
	fi
	root=$scratch/root
	cp -a "$clean" "$root"
	trap 'rm -rf --one-file-system "$root"' EXIT
	inside apt-get -qq update
}

install_packages()
{
	inside apt-get -qq install --no-install-recommends "$@" >/dev/null
}

allow_sudo()
{
	install_packages sudo "$@"
	echo 'user ALL=NOPASSWD: ALL' >"$root/etc/sudoers.d/user"
}

# finds_the_loss FICKLE [OPTION...]
finds_the_loss()
{
	expect_status 1 as_user "$1 ${forgetful[*]@Q} ${*:2}"
	expect_contains "$out" data-loss
}

clone_finds_a_loss()
{
	new_system "$1"
	allow_sudo git make
	expect_status 0 as_user 'git clone -q file:///srv/fickle.git && cd fickle && make demo'
	expect_contains "$out" "A power cut undid an acknowledged commit"
	[[ $err != *linux-source* ]]
}

package_finds_a_loss_on_a_fetched_and_on_an_installed_kernel()
{
	local machine release

	new_system "$1"
	install_packages /srv/fickle.deb
	finds_the_loss fickle

	machine=$(dpkg --print-architecture)
	install_packages "linux-image-$machine" "linux-headers-$machine" tiny-initramfs
	release=$(ls "$root/lib/modules")
	# As if the system had booted it, and had no mirror.
	printf '#!/bin/sh\n[ "$1" != -r ] || exec echo %s\nexec /bin/uname "$@"\n' "$release" |
		install /dev/stdin "$root/usr/local/bin/uname"
	rm -r "$root/etc/apt/sources.list" "$root/home/user/.cache"
	finds_the_loss fickle
	expect_contains "$out" "kernel $release"
	expect_contains "$err" "the default is the host's own"
	expect_status 0 as_user "fickle vm --kernel $release -- uname -r"
	expect_equal "$out" "$release"
}

# The template's own commands. The second job has a new system, and the cache in another place.
ci_job_reports_and_the_next_fetches_nothing()
{
	local commands job=$scratch/job file

	commands=$(sed -n "/^  script:/,/^  [a-z]*:$/ { s/^    - '\(.*\)'$/\1/p; s/^    - //p }" templates/fickle.yml)
	for project in first second; do
		rm -rf --one-file-system "$scratch/root"
		new_system "$1"
		allow_sudo git
		mkdir "$root/srv/$project"
		[ ! -d "$job" ] || mv "$job" "$root/srv/$project/.cache"
		inside chown -R user /srv
		expect_status 1 inside env FICKLE_URL=file:///srv/fickle.git FICKLE_REF=main \
			FICKLE_RUN="${forgetful[*]@Q}" XDG_CACHE_HOME="/srv/$project/.cache" \
			GITHUB_OUTPUT="/srv/$project/output" GITHUB_STEP_SUMMARY="/srv/$project/summary" \
			FICKLE_ACCEL="${FICKLE_ACCEL-}" su user -c "set -e; cd /srv/$project; $commands"
		for file in fickle-report/{junit.xml,report.sarif,report.html} summary; do
			grep -q data-loss "$root/srv/$project/$file"
		done
		[[ $err != *linux-source* ]]
		expect_equal "$(find "$root/srv/$project/.cache" -name 'snapshot-*' -o -uid 0)" ""
		cp "$root/srv/$project/output" "$scratch/$project"
		mv "$root/srv/$project/.cache" "$job"
		(cd "$job" && stat -c '%n %i' fickle/packages/*.deb) >>"$scratch/$project"
	done
	[[ $err != *fetching* ]]
	cmp "$scratch/first" "$scratch/second"
	rm -rf "$job"
}

tap_test make_repository_and_package
for suite in ${SUITES:-bookworm trixie}; do
	tap_test package_finds_a_loss_on_a_fetched_and_on_an_installed_kernel "$suite"
	tap_test clone_finds_a_loss "$suite"
	tap_test ci_job_reports_and_the_next_fetches_nothing "$suite"
done
tap_done
