# SPDX-License-Identifier: GPL-2.0-only
# Each COLLECTION/NAME.c is a program of contracts. Run them with "fickle contracts --suite .".

programs := $(basename $(wildcard */*.c))
CFLAGS += -g $(shell pkg-config --cflags fickle-contracts)
LDLIBS += $(shell pkg-config --libs fickle-contracts)

kselftest-list.txt: $(programs)
	printf '%s\n' $(subst /,:,$^) >$@
