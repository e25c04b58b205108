#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Pins the ABI's sizes, offsets and numbers, and the library's symbols. Lines of the two fixtures
# may be added but never changed, except the size of a struct that has grown at its end.
# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

header=module/include/uapi/linux/fickle.h
pinned=tests/fixtures/abi.txt

# Each line of the fixture is an expression and its value.
assertions()
{
	cat <<-END
		#include <linux/fickle.h>
		#define size(type) sizeof(struct type)
		#define at(type, field) __builtin_offsetof(struct type, field)
		#define width(type, field) sizeof(((struct type *)0)->field)
	END
	awk '
		function pin(what, value) { printf "_Static_assert(%s == %sULL, \"%s\");\n", what, value, $0 }
		/^FICKLE_/ { pin($1, $2) }
		/^fickle_[a-z_]* / { pin("size(" $1 ")", $2) }
		/^fickle_[a-z_]*\./ { sub(/\./, ", ", $1); pin("at(" $1 ")", $2); pin("width(" $1 ")", $3) }
	' "$1"
}

compiles()
{
	assertions "$1" | ${CC:-cc} "${@:2}" -Werror -Wpadded -fsyntax-only -Imodule/include/uapi \
		-idirafter "/usr/include/$(${CC:-cc} -print-multiarch)" -xc -
}

layout_and_numbers_are_as_released()
{
	compiles "$pinned" "$@"
}

a_changed_number_would_be_noticed()
{
	sed 's/^fickle_cmd.size 8/fickle_cmd.size 12/' "$pinned" >"$scratch/changed"
	expect_status 1 compiles "$scratch/changed"
	expect_contains "$err" "fickle_cmd"
}

# Constants that are numbers, structs, and their fields.
names_in_header()
{
	awk '
		/^#define FICKLE_[A-Z_0-9]*[ \t]/ && !/"/ { print $2 }
		/^\tFICKLE_[A-Z_0-9]* =/ { print $1 }
		/^struct fickle_.* \{/ { type = $2; print type; next }
		/^\};/ { type = "" }
		type && /;/ { sub(/(\[.*\])?;.*/, ""); print type "." $NF }
	' "$header" | grep -vx FICKLE_ABI_VERSION | sort
}

nothing_is_left_unpinned()
{
	expect_equal "$(names_in_header | comm -23 - <(cut -d' ' -f1 "$pinned" | sort))" ""
}

the_library_exports_what_it_released_and_declares()
{
	nm -D --defined-only "$BUILD/lib/libfickle.so" | awk '/ T /{ print $3 }' | sort >"$scratch/exported"
	grep -v '^#' tests/fixtures/libfickle.txt | sort | diff - "$scratch/exported"
	grep -v '^static' userspace/libfickle/fickle.h | grep '^[a-z]' | grep -o 'fickle_[a-z_0-9]*(' |
		tr -d '(' | sort | diff - <(cut -d@ -f1 "$scratch/exported" | sort)
}

tap_test layout_and_numbers_are_as_released -m64
tap_test layout_and_numbers_are_as_released -m32
tap_test a_changed_number_would_be_noticed
tap_test nothing_is_left_unpinned
tap_test the_library_exports_what_it_released_and_declares
tap_done
