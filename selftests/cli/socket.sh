#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Scripting the sockets of a running server.
# test-tags: default-kernel
# shellcheck source=selftests/lib/cli.sh
. "${0%/*}/../lib/cli.sh"

start_echo_server()
{
	socat UNIX-LISTEN:"$scratch/socket",fork PIPE &
	server=$!
	trap 'kill $server; fickle destroy net' EXIT
	fickle create socket net --trace-events 256
	until fickle attach net "$server"; do kill -0 "$server"; done
}

ask()
{
	echo "$1" | socat -t 60 - UNIX-CONNECT:"$scratch/socket"
}

rules_reach_a_running_server()
{
	start_echo_server
	fickle inject net --op read --connection 1 --short 2
	fickle inject net --op write --connection 2 --reset --after 3
	expect_equal "$(ask hello)" hello
	expect_contains "$(fickle trace net)" "on connection 1 [rule 1] = 2"
	expect_equal "$(ask hello)" hel
	expect_contains "$(fickle inject net --list)" "--connection 2 --reset --after 3 (matches 1, hits 1)"
	expect_equal "$(fickle show net --json | jq -c '[.path, .counters.connections]')" "[null,2]"
}

wrong_sockets_are_refused()
{
	start_echo_server
	refused "already" attach net "$server"
	refused "not an open socket" attach net "$server" 0
	refused "no listening socket" attach net $$
	refused "name a socket" attach stream0 "$server"
	refused "only a socket device" inject stream0 --op read --reset
}

tap_test rules_reach_a_running_server
tap_test wrong_sockets_are_refused
tap_done
