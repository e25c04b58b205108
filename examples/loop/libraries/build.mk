# SPDX-License-Identifier: GPL-2.0-only
# A static binary, which no preloaded library could reach. It is left out without Go.

examples: $(if $(shell command -v go),$(B)/examples/loop/libraries/go-echo)

$(B)/examples/loop/libraries/go-echo: examples/loop/libraries/go-echo.go
	$(call step,GO)
	$(Q)CGO_ENABLED=0 GOCACHE=$(CURDIR)/$(B)/go-cache go build -o $@ $<
