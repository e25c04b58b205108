#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check-loop names the lines of servers that have a runtime.
# test-tags: slow
cd "$(dirname "$0")" || exit 1
# shellcheck source=selftests/lib/loop.sh
. ../lib/loop.sh

# serves RUNTIME FILE CASE LINE: the source is the input.
serves()
{
	cat >"$scratch/$2"
	check 1 --server "exec $1 $scratch/$2" --client 'echo hello | nc -N 127.0.0.1 7000' --case "$3"
	expect_contains "$out" "$2:$4"
}

python_takes_one_read_for_the_message()
{
	serves /usr/bin/python3 server.py short-reads 5 <<-'END'
		import socket
		listener = socket.create_server(("127.0.0.1", 7000))
		while True:
		    with listener.accept()[0] as peer:
		        peer.sendall(peer.recv(100))
	END
}

node_takes_a_queued_write_for_done()
{
	serves node server.js short-writes 3 <<-'END'
		require("net").createServer(peer => {
			peer.on("data", () => {}).on("error", () => {}).on("end", () => {
				peer.write("a reply of some length\n");
				peer.destroy();
			});
		}).listen(7000, "127.0.0.1");
	END
}

tap_test python_takes_one_read_for_the_message
tap_test node_takes_a_queued_write_for_done
tap_done
