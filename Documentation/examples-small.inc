.. SPDX-License-Identifier: GPL-2.0-only
.. Written by "scripts/run-examples small".

.. csv-table:: Verdicts, and states tried/skipped, on Linux 6.12.122+deb12-amd64
   :header-rows: 1

   "Example","power, f2fs","power, vfat","power, exfat"
   "replace-no-fsync","**loses data** (12/144)","**loses data** (12/31)","**loses data** (12/6)"
   "replace-file-fsync","**loses data** (12/150)","**loses data** (12/103)","**loses data** (12/56)"
   "replace-atomic","pass (12/210)","*damaged* (12/161)","pass (12/94)"
   "sqlite-full","**loses data** (12/902)","**loses data** (12/461)","**loses data** (12/282)"
   "sqlite-extra","pass (12/959)","pass (12/548)","pass (12/336)"
   "sqlite-wal","pass (12/830)","pass (12/433)","pass (12/218)"
   "leveldb-no-sync","**loses data** (12/612)","**loses data** (12/244)","**loses data** (12/585)"
   "leveldb-sync","pass (12/632)","*damaged* (12/301)","pass (12/642)"
   "git-default","**loses data** (12/1676)","**loses data** (12/517)","**loses data** (12/1437)"
   "git-fsync","**loses data** (12/1898)","*damaged* (12/913)","pass (12/3085)"
