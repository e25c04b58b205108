.. Written by scripts/bench-manual.

Measured by ``fickle bench --pairs 41`` on Linux 6.12.122+deb12-amd64, in a guest with 1 CPU, under emulation. The host: AMD EPYC, 2 cores.

.. csv-table::
   :header: "Benchmark","Work","Against","Ratio","Quartiles","Pairs","Target"

   "memory","memory for sequential writes","bytes written","1.02","1.02 to 1.02","9","at most 1.2"
   "memory","memory for an empty 1 TiB disk","1 MiB","0.027","0.022 to 0.032","9","at most 1"
   "disk","disk, random writes","brd","0.98","0.87 to 1.09","41","at least 0.95"
   "disk","disk, random reads","brd","0.95","0.83 to 0.98","41","at least 0.95"
   "flush","disk, write + fdatasync","null_blk","3.51","3.08 to 3.69","41","at least 3.5"
   "log","disk, random writes while logging","dm-log-writes","1.24","1.13 to 1.32","41","at least 1.5: **missed**"
   "rules","random writes past 100 rules for ranges","no rules","0.98","0.92 to 1.06","41","at least 0.9"
   "rules","random writes past 100 rules for files","no rules","1.07","0.91 to 1.18","41","at least 0.9"
   "stream","stream, 1 byte written and read","a pipe","1.06","0.95 to 1.28","41","at least 1"
   "stream","stream, 64 KiB written and read","a pipe","1.48","1.26 to 1.62","41","at least 1"
   "stream","stream, 1 byte to a thread and back","a pipe","1.06","0.91 to 1.17","41","at least 1"
   "uring-cmd","no-op by uring_cmd","IORING_OP_NOP","0.25","0.25 to 0.25","41","at least 0.6: **missed**"
   "uring-cmd","the same on a registered file","IORING_OP_NOP","0.3","0.3 to 0.3","41","at least 0.6: **missed**"
   "uring-cmd","no-op by ioctl","IORING_OP_NOP","0.2","0.2 to 0.21","41","none"
   "crash-state","one crash state, start to verdict","mount, verify, unmount","1.24","1.06 to 1.35","41","at most 1.25"
   "state-build","building a crash state on 64 GiB","256 MiB","1.32","1.19 to 1.42","41","at most 1.2: **missed**"
   "state-build","building one at 10x the log length","1x","0.81","0.78 to 0.87","41","at most 1.2"
   "vm-start","fickle vm -- true","bare QEMU","0.27","0.26 to 0.3","7","at most 1.25"
   "recording","recording 1,000 SQLite commits","the earlier fickle","1.48","1.46 to 1.5","3","at most 1.5"
   "model","distinct states of the model","copy and verify","0.88","0.88 to 0.88","1","at least 0.7"
   "one-line","one command, --fs posix","--fs ext4","0.01","0.01 to 0.01","3","at most 0.1"

.. csv-table::
   :header: "Benchmark","Method"

   "memory","The fall in the kernel's free pages while 16 MiB are written to a new disk in blocks of 4 KiB, without a flush, and while empty disks are made. At most 9 samples."
   "disk","One fio process runs the two sides in turn, each a fixed number of psync requests of 4 KiB with O_DIRECT, at random places in 16 MiB that were written before. The disks are read back afterwards. brd has no cache to model, so it is the limit."
   "flush","As disk, with fdatasync after each write. null_blk is memory-backed, with a cache of 64 MiB."
   "log","As disk, with both sides recording the data. dm-log-writes is on brd and logs to another brd; with no flush, it only queues its entries."
   "rules","As disk, on two of fickle's disks. One has 100 rules for writes, each to a block beyond those that fio touches, or each to a file. The disk can rule out either kind as a whole; I/O that it cannot rule out is compared with each rule."
   "stream","Blocking writes and reads on loopback streams and on pipes, each with room for 64 KiB."
   "uring-cmd","Batches of 32 on one ring, each submitted and awaited in one call. The stream must count every command."
   "crash-state","The state is a small ext4 with a journal to replay, and verify is a shell that runs grep. Both sides build the state first. fickle adds the namespaces, the time limit and the captured output, but not its comparison of files."
   "state-build","The log has 50 or 500 flushes, each after 8 writes spread at random over the whole disk, which already holds 2048 blocks. Walking it in order, four states are built at each flush, by cloning the durable disk and applying 0, 4 or 8 writes. The time includes advancing the durable disk."
   "vm-start","On the host, with warm caches, at most 7 pairs. Bare QEMU boots the same kernel to an init that exits. fickle goes on from its snapshot of a booted guest, mounts the host's files and loads the module."
   "recording","fickle check --record-only of the undisturbed run, from start to exit, in one VM. At most 3 pairs."
   "model","600 power states of examples/sqlite-extra with one job, from start to exit; those that equal another are not counted. The loop runs cp -a, the same verify and rm -r. At most 3 pairs."
   "one-line","A shell overwrites a file of 4 bytes. Each side runs to its end, with its default faults and jobs. At most 3 pairs."

