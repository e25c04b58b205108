# SPDX-License-Identifier: GPL-2.0-only
# Installing, and Debian's packages.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

prefix = $(DESTDIR)$(PREFIX)
libdir = $(DESTDIR)$(LIBDIR)
bash_completion = $(prefix)/share/bash-completion/completions/fickle
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
zsh_completion = $(DESTDIR)$(ZSHDIR)/_fickle
# DKMS looks only in /usr/src. A prefix of the user's own gets nothing outside it.
DKMSDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),/usr,$(PREFIX))/src
dkms_source = $(DESTDIR)$(DKMSDIR)/fickle-$(VERSION)

runtime_scripts := $(addprefix scripts/,build-module debug-kernel kernel prepare-vm server)
runtime_data := $(addprefix scripts/,archive.sh lib.sh machines.sh debug.config guest.config) \
	templates/command templates/contracts templates/for templates/server
module_sources := $(call find,module,\( -name '*.[ch]' -o -name Kbuild \) ! -name '*.mod.c' ! -name probed.h)
contract_headers := $(patsubst %,selftests/lib/%.h,aside channel contract contract_output fs \
	kselftest_harness module raw_disk ring subject)
contract_includes = $(prefix)/include/fickle-contracts
contract_flags := -D_GNU_SOURCE -I$${includedir}/fickle-contracts -I$${includedir}/fickle-contracts/kselftest

all: $(if $(CROSS),,$(B)/generated/fickle.1)

$(B)/generated/fickle.1: $(B)/bin/fickle
	$(call step,GEN)
	$(Q)rm -f $(@D)/* && $< generate $(@D)

# $(call copy,FROM,TO,FILES): keeps the files' paths, and gives everyone access whatever the umask.
copy = install -d '$(2)' && tar -C $(1) --mode=u=rwX,go=rX -c $(3) | \
	(umask 022 && tar -C '$(2)' -x --no-same-owner)

# $(call pkg_config_file,NAME,DESCRIPTION,MORE-FLAGS,LIBRARIES)
pkg_config_file = printf '%s\n' 'prefix=$(PREFIX)' 'libdir=$(LIBDIR)' 'includedir=$${prefix}/include' '' \
	'Name: $(1)' 'Description: $(2)' 'Version: $(VERSION)' 'Cflags: $(strip -I$${includedir} $(3))' \
	'Libs: -L$${libdir} $(strip $(4))' | install -m 644 /dev/stdin '$(libdir)/pkgconfig/$(1).pc'

install: all
	$(Q)rm -rf '$(prefix)/lib/fickle' '$(dkms_source)'
	$(Q)install -D -t '$(prefix)/bin' $(B)/bin/fickle
	$(Q)install -D -t '$(prefix)/lib/fickle' $(DATA)/vm-init
	$(Q)install -m 644 -t '$(prefix)/lib/fickle' $(DATA)/node.cjs
	$(Q)$(call copy,.,$(prefix)/lib/fickle,$(runtime_scripts) $(runtime_data) $(module_sources))
	$(Q)$(call copy,$(B),$(prefix)/lib/fickle,examples selftests)
	$(Q)$(call copy,.,$(dkms_source),dkms.conf Kbuild $(module_sources))
	$(Q)install -d '$(prefix)/share/fickle' '$(libdir)/pkgconfig'
	$(Q)ln -sfn ../../lib/fickle/examples '$(prefix)/share/fickle/examples'
	$(Q)install -D -m 644 -t '$(prefix)/share/man/man1' $(B)/generated/*.1
	$(Q)install -D -m 644 scripts/completion.bash '$(bash_completion)'
	$(Q)install -D -m 644 scripts/completion.zsh '$(zsh_completion)'
	$(Q)install -D -m 644 -t '$(prefix)/include' userspace/libfickle/fickle.h
	$(Q)install -D -m 644 -t '$(prefix)/include/linux' module/include/uapi/linux/fickle.h
	$(Q)install -m 644 -t '$(libdir)' $(B)/lib/libfickle.a $(B)/lib/libfickle.so.$(VERSION)
	$(Q)cp -P -t '$(libdir)' $(B)/lib/libfickle.so $(B)/lib/$(SONAME)
	$(Q)$(call pkg_config_file,fickle,Devices that misbehave on purpose,,-lfickle)
	$(Q)[ ! -f $(B)/lib/libfickle-contracts.a ] || $(MAKE) install-contracts
	$(Q)$(update_linker_cache)

install-contracts:
	$(Q)install -D -m 644 -t '$(contract_includes)' $(contract_headers)
	$(Q)install -D -m 644 -t '$(contract_includes)/kselftest' $(KSELFTEST)/kselftest.h $(KSELFTEST)/kselftest_harness.h
	$(Q)install -m 644 -t '$(libdir)' $(B)/lib/libfickle-contracts.a
	$(Q)$(call pkg_config_file,fickle-contracts,Tests of what a kernel promises,$(contract_flags),\
		-lfickle-contracts -luring -pthread)

update_linker_cache = if [ -z '$(DESTDIR)' ] && [ -w /etc ]; then PATH="$$PATH:/sbin" ldconfig; fi

uninstall:
	$(Q)rm -rf '$(prefix)/lib/fickle' '$(prefix)/share/fickle' '$(dkms_source)' '$(contract_includes)'
	$(Q)rm -f '$(prefix)/bin/fickle' '$(bash_completion)' '$(zsh_completion)' \
		'$(prefix)'/share/man/man1/fickle.1 \
		'$(prefix)'/share/man/man1/fickle-*.1 '$(prefix)/include/fickle.h' \
		'$(prefix)/include/linux/fickle.h' '$(libdir)'/libfickle.* '$(libdir)/pkgconfig/fickle.pc' \
		'$(libdir)/libfickle-contracts.a' '$(libdir)/pkgconfig/fickle-contracts.pc'
	$(Q)$(update_linker_cache)

# Built from a copy, since dpkg-buildpackage cleans its tree and writes into the parent folder.
deb:
	@scripts/setup deb
	$(Q)rm -rf build/deb && mkdir -p build/deb/source
	$(Q)tar -c --exclude=./build --exclude=./.git . | tar -x -C build/deb/source
	$(Q)tools=$$(scripts/kernel-tools) && cd build/deb/source && \
		env -u MAKEFLAGS KERNEL_SOURCE="$$tools" \
		dpkg-buildpackage --no-sign --build=binary --build-profiles=pkg.fickle.own-kernel-source
	$(Q)rm -rf build/deb/source && ls build/deb/*.deb

.PHONY: install install-contracts uninstall deb
