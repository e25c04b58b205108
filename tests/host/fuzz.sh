#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Fuzzes the rule parser and the reader of findings under ASan and UBSan, for FUZZ_RUNS inputs.
# test-tags: slow
. selftests/lib/tap.sh

the_rule_parser_survives_fuzzing()
{
	local line number=0

	clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
		-Iuserspace -Iuserspace/libfickle -Imodule/include/uapi -o "$scratch/fuzzer" \
		fuzz/rule.c userspace/device/{rule,field,names}.c \
		userspace/util/{alloc,help,json,message,options,strlist,suggest,text,units}.c -ljson-c -lm
	mkdir "$scratch/corpus"
	while read -r line; do
		number=$((number + 1))
		printf %s "$line" >"$scratch/corpus/$number"
	done <fuzz/rule.seeds
	"$scratch/fuzzer" -seed=1 -runs="${FUZZ_RUNS:-100000}" -max_len=256 -close_fd_mask=3 \
		-artifact_prefix="$BUILD/fuzz-rule-" "$scratch/corpus"
}

the_reader_of_findings_survives_fuzzing()
{
	clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
		-Iuserspace -Iuserspace/libfickle -Imodule/include/uapi -o "$scratch/fuzzer" \
		fuzz/finding.c userspace/check/formats/{archive,finding_file,image}.c \
		"$BUILD/obj/command.a" "$BUILD/lib/libfickle.a" -ljson-c -lxxhash -lseccomp -lm
	mkdir "$scratch/corpus"
	# All of a finding up to its first block of disk, which is a chunk of type 3 at offset 0.
	for file in tests/fixtures/finding-*.fickle; do
		perl -0777 -pe 's/\x03\0{15}.*//s' "$file" >"$scratch/corpus/${file##*/}"
	done
	"$scratch/fuzzer" -seed=1 -runs="${FUZZ_RUNS:-200000}" -max_len=4096 -close_fd_mask=3 \
		-artifact_prefix="$BUILD/fuzz-finding-" "$scratch/corpus"
}

tap_test the_rule_parser_survives_fuzzing
tap_test the_reader_of_findings_survives_fuzzing
tap_done
