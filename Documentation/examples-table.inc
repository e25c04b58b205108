.. SPDX-License-Identifier: GPL-2.0-only
.. Written by "scripts/run-examples table".

.. csv-table:: Verdicts, and states tried/skipped, on Linux 6.12.122+deb12-amd64
   :header-rows: 1

   "Example","power, ext4","power, XFS","power, Btrfs","fsync, ext4","fsync, XFS","fsync, Btrfs"
   "replace-no-fsync","**loses data** (30/147)","**loses data** (13/0)","**loses data** (30/231)","**loses data** (13/28)","no fault fired (0/0)","no fault fired (0/0)"
   "replace-file-fsync","**loses data** (30/376)","**loses data** (22/0)","**loses data** (30/451)","**loses data** (13/370)","**loses data** (13/100)","**loses data** (12/209)"
   "replace-atomic","pass (30/519)","pass (26/0)","pass (30/605)","pass (13/676)","pass (13/172)","pass (12/426)"
   "fsync-retry","pass (30/157)","pass (18/0)","pass (30/324)","**loses data** (13/244)","**loses data** (13/100)","**loses data** (12/209)"
   "fsync-exit","pass (30/157)","pass (18/0)","pass (30/324)","pass (13/244)","pass (13/100)","pass (12/209)"
   "sqlite-full","**loses data** (30/747)","**loses data** (30/303)","**loses data** (30/2002)","pass (13/766)","pass (13/370)","pass (13/1450)"
   "sqlite-extra","pass (30/937)","pass (30/316)","pass (30/2224)","pass (13/1216)","pass (13/478)","pass (13/1774)"
   "sqlite-wal","pass (30/1300)","pass (30/261)","pass (30/1954)","pass (13/928)","pass (13/460)","pass (13/1198)"
   "leveldb-no-sync","**loses data** (30/1132)","**loses data** (30/103)","**loses data** (30/1277)","pass (13/892)","pass (13/280)","**loses data** (12/642)"
   "leveldb-sync","pass (30/1316)","pass (30/113)","pass (30/1800)","pass (13/1252)","pass (13/442)","pass (12/966)"
   "git-default","**loses data** (15/2146)","**loses data** (15/252)","**loses data** (15/2862)","**loses data** (7/176)","**loses data** (7/68)","no fault fired (0/0)"
   "git-fsync","pass (15/3728)","pass (15/382)","pass (15/4418)","pass (7/2660)","pass (7/716)","pass (6/1293)"
   "git-fsync-branch","**loses data** (15/3750)","**loses data** (15/380)","**loses data** (15/4418)","**loses data** (7/2660)","**loses data** (7/716)","pass (6/1293)"
   "git-fsync-commit-a","pass (15/2969)","**loses data** (15/341)","pass (15/3754)","**loses data** (7/1994)","**loses data** (7/500)","pass (6/861)"
   "redis-everysec","**loses data** (12/633)","**loses data** (12/58)","**loses data** (12/856)","pass (6/626)","pass (7/140)","pass (6/321)"
   "redis-always","*needs repair* (150/633)","pass (47/0)","pass (150/1030)","*needs repair* (7/806)","*needs repair* (7/302)","pass (6/645)"
   "postgresql-retry","pass (9/3634)","pass (9/972)","pass (9/6382)","**loses data** (4/16)","**loses data** (4/16)","**loses data** (4/16)"
   "postgresql-panic","pass (9/3538)","pass (9/972)","pass (9/6322)","pass (4/16)","pass (4/16)","pass (4/16)"
