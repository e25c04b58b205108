# SPDX-License-Identifier: GPL-2.0-only
# A static binary, which no preloaded library could reach. It needs Go, and is not installed.

examples: $(if $(shell command -v go),$(B)/go/go-echo)

$(B)/go/go-echo: examples/loop/libraries/go-echo.go
	$(call step,GO)
	$(Q)CGO_ENABLED=0 GOCACHE=$(CURDIR)/$(B)/go/cache go build -o $@ $<
