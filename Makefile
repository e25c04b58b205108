# SPDX-License-Identifier: GPL-2.0-only
# Sources are found by their folder, so a new file needs no entry here. See "make help".

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDEXPANSION:

VERSION := $(shell sed -n 's/.*FICKLE_VERSION "\(.*\)"/\1/p' userspace/util/version.h)
CFLAGS ?= -O2 -g

# Empty unless the user has named one. A folder must still be found after a change of directory.
kernel := $(or $(KERNEL),$(FICKLE_KERNEL))
kernel := $(or $(if $(findstring /,$(kernel)),$(realpath $(kernel))),$(kernel))

ifeq ($(SANITIZE),1)
B := build/sanitize
TOP := ../..
sanitizers := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# Under the sanitizers GCC 12 takes an array of structs for its first member.
warnings_off := -Wno-stringop-overflow
else ifdef CROSS
B := build/$(CROSS)
TOP := ../..
sysroot := $(or $(shell scripts/foreign-root $(CROSS)),$(error cannot build for $(CROSS)))
triplet := $(shell bash -c '. scripts/lib.sh && use_machine $(CROSS) && echo $$gnu_name')-linux-gnu
CC := $(triplet)-gcc --sysroot=$(sysroot)
AR := $(triplet)-ar
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(sysroot) PKG_CONFIG_LIBDIR=$(sysroot)/usr/lib/$(triplet)/pkgconfig pkg-config
else
B := build
TOP := ..
endif
PKG_CONFIG ?= pkg-config

# Warnings are errors only with the compiler that the code is kept clean for.
WERROR ?= $(if $(findstring Debian 12.,$(shell $(CC) --version 2>/dev/null)),-Werror)
WERROR := $(WERROR)

# Laid out as when installed, so the command finds its data in the same way.
DATA := $(B)/lib/fickle

includes := -D_GNU_SOURCE -Iuserspace -Iuserspace/libfickle -Imodule/include/uapi \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I glib-2.0 2>/dev/null))
warnings := -Wall -Wextra -Wno-unused-parameter $(warnings_off) $(WERROR)
compile = $(CC) -std=gnu11 -pthread $(includes) $(warnings) $(CPPFLAGS) $(CFLAGS) $(sanitizers) \
	$(flags) -MMD -MP
link = $(CC) -pthread $(CFLAGS) $(sanitizers) $(flags) $(LDFLAGS)

find = $(sort $(shell find $(1) -type f $(2) 2>/dev/null))
objects = $(patsubst %.c,$(B)/obj/%.o,$(1))

# Starts a recipe: makes the target's folder, and prints one short line unless V=1.
step = @mkdir -p $(@D) $(if $(V),,&& printf '  %-7s %s\n' $(1) $@)
Q := $(if $(V),,@)

# The selftests need a few files of a recent kernel's source. Status 2 says that there is none.
all: fickle examples
	@if scripts/kernel-tools >/dev/null; then $(MAKE) selftests; \
		else [ $$? = 2 ] && echo "The selftests and the contracts were left out."; fi

include mk/userspace.mk mk/tests.mk mk/examples.mk mk/install.mk
# A folder with needs of its own states them in a build.mk.
include $(call find,examples selftests tests,-name build.mk)
-include $(call find,$(B)/obj,-name '*.d')

$(B)/obj/%.o: %.c
	$(call step,CC)
	$(Q)$(compile) -c -o $@ $<

module: fickle
ifdef KDIR
	@scripts/build-module $(KDIR) module build/module/kdir && echo build/module/kdir/fickle.ko
else
	@paths=$$(scripts/prepare-vm $(DATA) '$(or $(kernel),default)' module) && echo "$$paths" | tail -n 1
endif

demo:
	@scripts/setup demo
	@$(MAKE) $(parallel) fickle examples
	@PATH="$(CURDIR)/$(B)/bin:$$PATH" FICKLE_KERNEL='$(kernel)' examples/demo.sh

html: fickle
	FICKLE=$(CURDIR)/$(B)/bin/fickle sphinx-build -q -W -b html Documentation build/html

clean:
	rm -rf build

help:
	@sed -n 's/^#: //p' Makefile

#: make                 the command (build/bin/fickle), the library, examples and selftests
#: make fickle          the command and the library alone
#: make module          fickle.ko for KERNEL, or for the headers in KDIR
#: make demo            set up, then catch SQLite losing a commit
#: make test            set up, then run the linters and the tests on the default kernel and 6.1
#: make test TESTS=T    run some: lint, unit, host, a collection, or COLLECTION:TEST
#: make test-all        add the slow tests, the debug kernel, the sanitizers and arm64
#: make lint, format    check, or format and check, FILES (default: all)
#: make html            the manual, in build/html
#: make contract-table  run the contracts on TABLE_KERNELS, for the manual's table
#: make perf            build/bin/fickle-perf, whose "bench" measures fickle itself
#: make mutants         break a kernel in COUNT places, drawn by SEED, and see what is caught
#: make install         into PREFIX (default /usr/local), under DESTDIR; also uninstall
#: make deb             Debian packages, in build/deb
#: make clean           remove build/; the cache of kernels stays
#:
#: KERNEL=K names the kernel, SANITIZE=1 builds into build/sanitize, V=1 shows commands.
#: CROSS=arm64 builds into build/arm64, and tests in a guest of that machine.

.PHONY: all module demo html clean help
