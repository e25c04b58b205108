#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Findings name the lines of C++, Rust and Go, with and without inlining.
# test-tags: slow
. selftests/lib/tap.sh
. tests/host/lib/model.sh

cxx_has_lines()
{
	g++ -std=c++17 -g "$@" -o "$scratch/store" "$sources/store.cc"
	expect_lines "$sources/store.cc"
}

rust_has_lines()
{
	rustc -g "$@" -o "$scratch/store" "$sources/store.rs"
	expect_lines "$sources/store.rs"
}

go_has_lines()
{
	GOCACHE=$tap_scratch/go go build "$@" -o "$scratch/store" "$sources/store.go"
	expect_lines "$sources/store.go"
}

tap_test cxx_has_lines -O0
tap_test cxx_has_lines -O2
tap_test rust_has_lines
tap_test rust_has_lines -O
tap_test go_has_lines
tap_test go_has_lines -gcflags=-l
tap_done
