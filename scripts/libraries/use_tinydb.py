# SPDX-License-Identifier: GPL-2.0-only
import sys

from tinydb import TinyDB

with TinyDB("data") as db:
    db.insert({"value": sys.argv[1]})
