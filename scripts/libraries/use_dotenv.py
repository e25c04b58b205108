# SPDX-License-Identifier: GPL-2.0-only
import sys

from dotenv import set_key

set_key("data", "VALUE", sys.argv[1])
