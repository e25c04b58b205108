# SPDX-License-Identifier: GPL-2.0-only
import sys

from atomicwrites import atomic_write

with atomic_write("data", overwrite=True) as file:
    file.write(sys.argv[1])
