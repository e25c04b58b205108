# SPDX-License-Identifier: GPL-2.0-only
# The library, the command, the guest's init, and the data that the command looks for.

SONAME := libfickle.so.$(firstword $(subst ., ,$(VERSION)))

library_sources := $(wildcard userspace/libfickle/*.c)
guest_sources := $(wildcard userspace/vm/guest/*.c)
command_sources := $(filter-out $(library_sources) $(guest_sources),$(call find,userspace,-name '*.c'))
library_objects := $(call objects,$(library_sources))
command_objects := $(call objects,$(command_sources))
command_libs := -Wl,--as-needed -lglib-2.0 -ldw -lelf -liberty -ljson-c -lxxhash -luring -lseccomp -lm

fickle: $(B)/bin/fickle $(B)/lib/libfickle.a $(if $(library_sources),$(B)/lib/libfickle.so) \
	$(addprefix $(DATA)/,vm-init node.cjs scripts templates module objects examples selftests)

$(library_objects): flags := -fPIC

define archive
$(call step,AR)
$(Q)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)
endef

$(B)/lib/libfickle.a: $(library_objects)
	$(archive)

$(B)/lib/libfickle.so: $(library_objects) userspace/libfickle/libfickle.map
	$(call step,LD)
	$(Q)$(link) -shared -Wl,-soname,$(SONAME),--version-script=$(filter %.map,$^) \
		-o $@.$(VERSION) $(library_objects)
	$(Q)ln -sf libfickle.so.$(VERSION) $(@D)/$(SONAME) && ln -sf $(SONAME) $@

$(B)/obj/command.a: $(filter-out %/cli/main.o,$(command_objects))
	$(archive)

$(B)/bin/fickle: $(command_objects) $(B)/lib/libfickle.a
	$(call step,LD)
	$(Q)$(link) -o $@ $^ $(command_libs)

# Static, because it runs before the host's files are mounted. Without paths or debug information
# it is the same in every checkout, and they all share one initramfs.
$(DATA)/vm-init: $(guest_sources) $(wildcard userspace/vm/guest/*.h) userspace/vm/protocol.h
	$(call step,CC)
	$(Q)$(CC) -std=gnu11 -pthread $(includes) $(warnings) $(CPPFLAGS) -O2 -static -s $(LDFLAGS) \
		-o $@ $(guest_sources)

# The native command starts the guests of other machines too.
ifdef CROSS
fickle: build/lib/fickle/vm-init-$(CROSS)

build/lib/fickle/vm-init-$(CROSS): $(DATA)/vm-init
	@mkdir -p $(@D) && cp -f $< $@
endif

$(DATA)/node.cjs: userspace/trace/frames/node.cjs
	@mkdir -p $(@D) && cp -f $< $@

$(DATA)/scripts $(DATA)/templates $(DATA)/module:
	@mkdir -p $(@D) && ln -sfn ../../$(TOP)/$(@F) $@

$(DATA)/examples $(DATA)/selftests:
	@mkdir -p $(@D) $(B)/$(@F) && ln -sfn ../../$(@F) $@

$(DATA)/objects:
	@mkdir -p $(@D) build/module && ln -sfn ../../$(TOP)/build/module $@

.PHONY: fickle
