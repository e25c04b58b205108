# SPDX-License-Identifier: GPL-2.0-only
# For: make -C /lib/modules/$(uname -r)/build M=$PWD
obj-m := module/
