# SPDX-License-Identifier: GPL-2.0-only
# Static, to show that a check needs no preloaded library. The sanitizers cannot link so.
$(B)/selftests/check/helpers/records: libs := $(if $(sanitizers),,-static)

# The host's test of the model runs these too.
test-build: $(B)/selftests/check/helpers/shuffle $(B)/tests/unit/tracer_async \
	$(B)/selftests/check/helpers/careless

# Static, since it then starts much faster under emulation.
$(B)/selftests/check/helpers/mistakes: libs := $(if $(sanitizers),,-static)
