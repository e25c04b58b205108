# SPDX-License-Identifier: GPL-2.0-only
# Copies examples/ into the build folder, and builds each C file there into a program. A folder's
# link-flags file names its libraries; where those are not installed, its programs are left out.

example_copies := $(addprefix $(B)/,$(call find,examples,! -name build.mk))
example_programs := $(patsubst %.c,%,$(filter %.c,$(example_copies)))

examples: $(example_copies) $(example_programs)

$(example_copies): $(B)/%: %
	@mkdir -p $(@D) && cp -f $< $@

example_libs = $(strip $(file <$(<D)/link-flags))

$(example_programs): $(B)/%: %.c $$(wildcard $$(*D)/*.h $$(*D)/link-flags) | $(B)/lib/libfickle.a
	$(call step,CC)
	$(Q)if [ -z '$(example_libs)' ] || \
		echo 'int main(void) { }' | $(CC) -xc -o $@ - $(example_libs) 2>/dev/null; then \
		$(filter-out -MMD -MP,$(compile)) $(LDFLAGS) -o $@ $< $(B)/lib/libfickle.a $(example_libs); \
	else \
		echo "  SKIP    $@: needs $(example_libs)"; \
	fi

.PHONY: examples
