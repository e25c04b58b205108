# SPDX-License-Identifier: GPL-2.0-only
# Builds the host's tests, and the guest's as a plain kselftest tree.

TOOLS := build/kernel-tools
KSELFTEST := $(TOOLS)/tools/testing/selftests
test_includes := -Iselftests -Iselftests/lib -isystem $(KSELFTEST)

$(TOOLS):
	@mkdir -p $(@D) && tools=$$(scripts/kernel-tools) && ln -sfn "$$tools" $@

# The harness's macros are slow to optimise, and compare values of any signedness.
$(B)/obj/selftests/%.o $(B)/obj/tests/%.o: flags = $(test_includes) -O1 -Wno-sign-compare

# C files in a lib/ folder are shared code. Any other is a program, and a test if it lies directly
# in a collection, as does a shell script.
selftest_files := $(call find,selftests,! -name '*.h' ! -name build.mk)
selftest_shared := $(call find,selftests,-path '*/lib/*.c')
selftest_sources := $(filter-out $(selftest_shared),$(filter %.c,$(selftest_files)))
selftest_programs := $(patsubst %.c,$(B)/%,$(selftest_sources))
selftest_copies := $(addprefix $(B)/,$(filter-out %.c %/settings,$(selftest_files)))
selftest_names := $(patsubst selftests/%,%,$(patsubst %.c,%,\
	$(filter-out selftests/lib/%,$(sort $(wildcard selftests/*/*.c selftests/*/*.sh)))))
collections := $(sort $(patsubst %/,%,$(dir $(selftest_names))))
selftest_settings := $(collections:%=$(B)/selftests/%/settings)

host_sources := $(wildcard tests/unit/*.c tests/host/helpers/*.c)
host_programs := $(patsubst %.c,$(B)/%,$(host_sources))

selftests: $(selftest_programs) selftest-tree $(B)/lib/libfickle-contracts.a

# A running guest may be reading the list, so an unchanged one is left alone.
selftest-tree: $(selftest_copies) $(selftest_settings) $(B)/selftests/run_kselftest.sh
	@list=$(B)/selftests/kselftest-list.txt names=$$(printf '%s\n' $(subst /,:,$(selftest_names))); \
		echo "$$names" | cmp -s - $$list || echo "$$names" >$$list

$(call objects,$(selftest_shared) $(selftest_sources) $(host_sources)): | $(TOOLS)

$(B)/obj/selftests.a: $(call objects,$(selftest_shared))
	$(archive)

# For contracts outside the tree. With libfickle inside, they need no library in the guest.
$(B)/lib/libfickle-contracts.a: $(call objects,$(wildcard selftests/lib/*.c)) $(library_objects)
	$(archive)

# The command's own code is there for tests that want it; the linker takes only what is used.
$(selftest_programs) $(host_programs): $(B)/%: $(B)/obj/%.o $(B)/obj/selftests.a $(B)/obj/command.a \
		$(B)/lib/libfickle.a
	$(call step,LD)
	$(Q)$(link) -o $@ $(filter %.o %.a,$^) $(command_libs) $(libs)

$(selftest_copies): $(B)/%: %
	@mkdir -p $(@D) && cp -f $< $@

# The runner's own limit of 45 s for a program is too short under emulation.
$(selftest_settings): $(B)/%: $$(wildcard %)
	@mkdir -p $(@D) && { grep -sh '^timeout=' /dev/null $^ || echo timeout=300; } >$@

$(B)/selftests/run_kselftest.sh: | $(TOOLS)
	@mkdir -p $(@D) && cp -r $(KSELFTEST)/kselftest $(KSELFTEST)/run_kselftest.sh $(@D)
	@chmod +x $(@D)/kselftest/runner.sh

# With TESTS, only the programs that those tests need are built.
test_programs := $(selftest_programs) $(host_programs)
test_paths := $(subst :,/,$(TESTS))
wanted_programs := $(if $(TESTS),$(filter $(foreach root,selftests tests,\
	$(foreach path,$(test_paths),$(B)/$(root)/$(path) $(B)/$(root)/$(path)/%) \
	$(foreach name,$(TESTS),$(B)/$(root)/$(firstword $(subst :, ,$(name)))/helpers/%)),\
	$(test_programs)),$(test_programs))

test-build: fickle examples selftest-tree $(wanted_programs)

# These may fetch, so they are expanded only in recipes. Not every archive has the oldest series.
name_kernel = $(or $(shell scripts/kernel --name $(1)),$(error no $(1) kernel))
default_kernel = $(call name_kernel,default)
test_kernels = $(or $(kernel),$(default_kernel) \
	$(filter-out $(default_kernel),$(shell scripts/kernel --offered 6.1)))
parallel = -j$${JOBS:-$$(nproc)}
run_tests = scripts/run-tests $(addprefix --kernel ,$(1))

# Fetching and building come first, where they show, and not inside a test's time limit.
prepare_kernels = for kernel in $(1); do $(MAKE) module KERNEL=$$kernel >/dev/null || exit; done

# Setting up is a goal of its own, since make expands a whole recipe before it runs any of it.
setup-test setup-test-all:
	@scripts/setup $(@:setup-%=%)

ifdef CROSS
CROSS_TESTS := device epoll io_uring fsync zerocopy cli
cross_kernel = $(or $(kernel),$(default_kernel)-$(CROSS))

test:
	@$(MAKE) $(parallel) fickle CROSS=
	@$(MAKE) $(parallel) test-build TESTS='$(or $(TESTS),$(CROSS_TESTS))'
	@$(MAKE) module KERNEL=$(cross_kernel) CROSS= >/dev/null
	@BUILD=$(B) LAUNCHER=$(CURDIR)/build/bin/fickle $(call run_tests,$(cross_kernel)) \
		$(if $(TOTALS),--keep-totals) $(or $(TESTS),$(CROSS_TESTS))
else
test: $(if $(TESTS),,setup-test)
	@$(MAKE) $(parallel) test-build
	@$(if $(TESTS),,$(call prepare_kernels,$(test_kernels)))
	@BUILD=$(B) $(call run_tests,$(test_kernels)) $(TESTS)
endif

all_kernels = $(or $(kernel),$(test_kernels) $(call name_kernel,debug))

test-all: setup-test-all
	@$(MAKE) $(parallel) test-build
	@$(MAKE) $(parallel) test-build SANITIZE=1
	@$(call prepare_kernels,$(all_kernels))
	@$(call run_tests,$(all_kernels)) --all $(TESTS); [ $$? -le 1 ]
ifeq ($(TESTS)$(kernel)$(shell uname -m),x86_64)
	@echo "The devices and the contracts on arm64:"
	@$(MAKE) test CROSS=arm64 TOTALS=build/test-logs/totals || echo 0 1 0 >>build/test-logs/totals
endif
	@echo "Again, with userspace under ASan and UBSan:"
	@BUILD=build/sanitize TOTALS=build/test-logs/totals \
		$(call run_tests,$(firstword $(all_kernels))) --keep-totals $(TESTS)

# The old release breaks promises, which is worth a table and not a failure.
TABLE_KERNELS ?= 6.1.0-50-amd64 6.1 6.12
contract-table: fickle selftests
	@$(B)/bin/fickle contracts $(addprefix --kernel ,$(TABLE_KERNELS)) \
		--table Documentation/kernel/contract-table.inc; [ $$? -le 1 ]

SEED ?= 8
COUNT ?= 300
mutants: fickle selftests
	@scripts/setup test-all
	@results=$$(tests/mutants/run $(SEED) $(COUNT)) && \
		tests/mutants/table "$$results" "seed $(SEED)" >build/mutants/table.inc && \
		cat build/mutants/table.inc

lint:
	@scripts/lint $(FILES)

format:
	@scripts/lint --fix $(FILES)

.PHONY: setup-test setup-test-all selftests selftest-tree test-build test test-all contract-table \
	mutants lint format
