# SPDX-License-Identifier: GPL-2.0-only
# fickle once more, with these benchmarks in its "bench". It finds the same data, and is not installed.

$(B)/obj/tests/perf/%.o: flags =

$(B)/bin/fickle-perf: $(call objects,$(wildcard tests/perf/*.c)) \
		$(filter-out %/bench/benchmarks.o,$(command_objects)) $(B)/lib/libfickle.a
	$(call step,LD)
	$(Q)$(link) -o $@ $^ $(command_libs)

perf: fickle examples $(B)/bin/fickle-perf
test-build: $(if $(TESTS),$(if $(filter host cli %:bench %:bench.sh,$(TESTS)),perf),perf)

.PHONY: perf
