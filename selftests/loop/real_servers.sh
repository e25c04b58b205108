#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The results that the manual gives for Debian's servers, their clients and echo servers.
# test-tags: slow
cd "$(dirname "$0")" || exit 1
# shellcheck source=selftests/lib/loop.sh
. ../lib/loop.sh

PATH=$PATH:/usr/sbin
declare -A servers=(
	[redis]="redis-server"
	[nginx]="nginx -c $examples/servers/nginx.conf"
	[haproxy]="haproxy -f $examples/servers/haproxy.cfg"
	[memcached]="memcached -u nobody -l 127.0.0.1"
	[libuv]="$examples/libraries/libuv-echo"
	[libevent]="$examples/libraries/libevent-echo"
	[asyncio]="$examples/libraries/asyncio-echo.py"
	[go]="$examples/../../go/go-echo"
	[io_uring]="$examples/uring-echo"
)

# holds_up SERVER CLIENT SIDE
holds_up()
{
	check 0 --server "${servers[$1]}" --client "$examples/servers/client $2" --side "$3" --max-resets 12
	expect_contains "$out" "pass   $3/short-reads"
	expect_contains "$out" "pass   $3/reset"
}

tap_test holds_up redis redis server
tap_test holds_up nginx http server
tap_test holds_up haproxy http server
tap_test holds_up memcached memcached server
for server in libuv libevent asyncio go io_uring; do
	tap_test holds_up $server echo server
done
tap_test holds_up redis redis client
tap_test holds_up nginx http client
tap_done
