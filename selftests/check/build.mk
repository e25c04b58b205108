# SPDX-License-Identifier: GPL-2.0-only
# Static, to show that a check needs no preloaded library. The sanitizers cannot link so.
$(B)/selftests/check/helpers/records: libs := $(if $(sanitizers),,-static)
