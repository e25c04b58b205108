# SPDX-License-Identifier: GPL-2.0-only
# A program looks for its data in the folder above its own.
$(B)/tests/unit/frames: | $(B)/tests/lib

$(B)/tests/lib: | $(DATA)/node.cjs
	@mkdir -p $(@D) && ln -sfn ../lib $@
