# SPDX-License-Identifier: GPL-2.0-only
import sys

from configobj import ConfigObj

config = ConfigObj("data")
config["value"] = sys.argv[1]
config.write()
