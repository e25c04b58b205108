.. Written by scripts/bench-manual.

Measured by ``fickle bench --pairs 101 --earlier FICKLE`` on Linux 6.12.122+deb12-amd64, in a guest with 1 CPU, under emulation. The host: AMD EPYC, 2 cores.

syscall: a system call against a vDSO call
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

The monotonic clock is read through the vDSO and through syscall(2), and must not go back.

.. csv-table:: Nanoseconds for a call
   :header: "path","vDSO","system call"

   "clock_gettime","111 (2%)","771 (2%)"

read-size: throughput by the size of a read
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

pread walks through a file of 8 MiB in memory.

.. image:: bench/read-size.svg
   :alt: MiB read each second, by read size

.. csv-table:: MiB read each second
   :header: "read size","64 B","256 B","1 KiB","4 KiB","16 KiB","64 KiB","256 KiB","1 MiB","4 MiB"

   "pread","25 (3%)","96.8 (2%)","334 (1%)","874 (1%)","1281 (1%)","1423 (1%)","1434 (2%)","1368 (2%)","1351 (3%)"

writev: the fixed and the marginal cost of a vectored write
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

pwritev puts segments of 64 bytes into a file in memory. A line is fitted to the medians by least squares on the relative error.

.. image:: bench/writev.svg
   :alt: Microseconds for a call, by segments

.. csv-table:: Microseconds for a call
   :header: "segments","1","4","16","64","256","1024"

   "pwritev","3.51 (6%)","4.06 (39%)","6.31 (5%)","14.1 (39%)","73.8 (13%)","694 (5%)"

.. csv-table:: Fitted cost, in nanoseconds
   :header: "part","each call","each segment"

   "pwritev","2999","236"

poll: select, poll and epoll with one of many descriptors ready
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

The descriptors are eventfds, and the one in the middle is ready. The call never sleeps.

.. image:: bench/poll.svg
   :alt: Microseconds to find the ready descriptor, by descriptors

.. csv-table:: Microseconds to find the ready descriptor
   :header: "descriptors","10","100","1000","10000"

   "select","5.54 (3%)","30.8 (1%)","287 (2%)","3188 (9%)"
   "poll","4.75 (2%)","29.6 (1%)","271 (1%)","3000 (2%)"
   "epoll","1.69 (3%)","1.63 (2%)","1.65 (1%)","1.65 (1%)"

drain: calls used by level- and edge-triggered draining
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

A burst in a pipe is read 4 KiB at a time: once for each level-triggered event, or until EAGAIN for an edge-triggered one. Calls of epoll_wait and read are counted.

.. csv-table:: System calls to drain a burst
   :header: "burst","4 KiB","8 KiB","16 KiB","32 KiB","64 KiB"

   "level-triggered","2","4","8","16","32"
   "edge-triggered","3","4","6","10","18"

depth-disk: pread, libaio and io_uring by queue depth, on a slow disk
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

One thread reads random blocks of 4 KiB with O_DIRECT from a disk that delays each by 1 ms. pread has one in flight at any depth. The libaio column makes that library's system calls directly. The last two are io_uring with registered buffers and with SQPOLL, whose thread's CPU time is counted.

.. image:: bench/depth-disk.svg
   :alt: Reads each second, by depth

.. csv-table:: Reads each second
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","868 (1%)","861 (1%)","864 (1%)","868 (1%)","760 (10%)"
   "2","844 (6%)","1630 (8%)","1592 (7%)","1594 (7%)","1460 (7%)"
   "8","840 (9%)","6283 (11%)","6200 (8%)","6551 (6%)","6288 (23%)"
   "32","863 (8%)","20145 (31%)","20591 (19%)","20837 (19%)","21025 (14%)"
   "128","859 (3%)","48066 (8%)","51381 (3%)","63667 (5%)","41222 (8%)"

.. csv-table:: Microseconds of CPU for a read
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","56.9 (8%)","68.9 (4%)","64 (6%)","57.9 (7%)","1217 (12%)"
   "2","66.4 (45%)","61.5 (45%)","62.6 (33%)","60.4 (32%)","627 (6%)"
   "8","88.5 (42%)","27.7 (90%)","27.3 (78%)","17.4 (53%)","144 (20%)"
   "32","62.1 (60%)","16.1 (84%)","15.3 (82%)","13.1 (56%)","36.1 (7%)"
   "128","59.1 (25%)","10.1 (6%)","9.69 (6%)","6.57 (4%)","13.8 (13%)"

.. csv-table:: System calls for a read
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","1","2","1","1","1"
   "2","1","1","0.5","0.5 (11%)","0.5"
   "8","1","0.64 (25%)","0.3 (49%)","0.13 (22%)","0.13"
   "32","1","0.17 (18%)","0.091 (20%)","0.076 (53%)","0.033 (17%)"
   "128","1","0.021 (5%)","0.013 (19%)","0.021 (16%)","0.036 (22%)"

depth-cache: pread, libaio and io_uring by queue depth, from the page cache
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

As depth-disk, but without O_DIRECT, from a cached file on ext4, or in a native run in --dir.

.. image:: bench/depth-cache.svg
   :alt: Reads each second, by depth

.. csv-table:: Reads each second
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","210171 (8%)","109092 (11%)","156052 (11%)","152756 (5%)","23243 (11%)"
   "2","210222 (6%)","138872 (4%)","182857 (4%)","182882 (6%)","39680 (16%)"
   "8","209207 (12%)","170547 (5%)","208745 (7%)","205715 (7%)","97323 (17%)"
   "32","207685 (8%)","175827 (5%)","217844 (5%)","219649 (11%)","154218 (15%)"
   "128","221353 (5%)","182644 (4%)","214216 (4%)","216642 (3%)","194348 (8%)"

.. csv-table:: Microseconds of CPU for a read
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","4.68 (8%)","9.17 (11%)","6.41 (12%)","6.38 (5%)","42.5 (10%)"
   "2","4.73 (6%)","7.21 (4%)","5.48 (4%)","5.36 (5%)","24.9 (15%)"
   "8","4.71 (13%)","5.87 (5%)","4.79 (7%)","4.78 (7%)","10.1 (15%)"
   "32","4.71 (5%)","5.69 (5%)","4.57 (5%)","4.47 (12%)","6.37 (15%)"
   "128","4.49 (5%)","5.48 (4%)","4.67 (4%)","4.53 (3%)","5.08 (10%)"

.. csv-table:: System calls for a read
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","1","2","1","1","1"
   "2","1","1","0.5","0.5","0.5"
   "8","1","0.25","0.13","0.13","0.13"
   "32","1","0.063","0.031","0.031","0.031"
   "128","1","0.016","0.008","0.008","0.008"

echo: an echo server with a thread for each stream, with epoll and with io_uring
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

A client thread sends 64 bytes on each of its Unix stream sockets, and then reads every reply. How many messages share a call depends on how the two threads are scheduled.

.. image:: bench/echo-calls.svg
   :alt: The server's system calls for a message, by streams

.. csv-table:: The server's system calls for a message
   :header: "streams","threads","epoll","io_uring"

   "1","2","3","2"
   "10","2","2.11","0.24 (4%)"
   "100","2","2.01","0.027 (26%)"

.. csv-table:: Messages each second
   :header: "streams","threads","epoll","io_uring"

   "1","18186 (3%)","17050 (1%)","14783 (8%)"
   "10","16986 (5%)","38998 (5%)","38697 (3%)"
   "100","14159 (9%)","52239 (10%)","55862 (4%)"

cold: cold and warm reads
~~~~~~~~~~~~~~~~~~~~~~~~~

A file of 2 MiB is evicted, which mincore confirms, and read twice in blocks of 4 KiB; at random, readahead is off. It is on ext4 on a disk that delays each read by 200 us, or in a native run in --dir.

.. csv-table:: Microseconds for a read
   :header: "order","cold","warm"

   "sequential","15.7 (5%)","4.17 (15%)"
   "random","326 (2%)","4.95 (4%)"

sync: write, fsync, fdatasync and group commit against flush latency
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

Records of 4 KiB overwrite a file on ext4, on a disk that delays each flush. A group shares one fdatasync. The last record of each sample is read back from the disk.

.. image:: bench/sync.svg
   :alt: Records written each second, by flush latency

.. csv-table:: Records written each second
   :header: "flush latency","write","fsync","fdatasync","group of 8","group of 64"

   "100 us","108566 (11%)","3113 (3%)","3532 (1%)","16759 (2%)","38251 (3%)"
   "1 ms","112543 (5%)","717 (2%)","803 (1%)","5318 (1%)","22387 (6%)"
   "10 ms","113720 (5%)","88.9 (1%)","93.1 (1%)","724","4990 (3%)"

copy: read and write against sendfile, splice and MSG_ZEROCOPY
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

A file in memory goes over loopback TCP to a thread that reads it. On the loopback the kernel copies MSG_ZEROCOPY data after all, so that column shows its overhead and not its gain.

.. image:: bench/copy.svg
   :alt: MiB sent each second, by size of a call

.. csv-table:: MiB sent each second
   :header: "size of a call","read + write","sendfile","splice","MSG_ZEROCOPY"

   "4 KiB","142 (15%)","204 (7%)","153 (17%)","176 (47%)"
   "64 KiB","271 (7%)","567 (14%)","545 (24%)","356 (27%)"
   "1 MiB","361 (2%)","785 (7%)","670 (30%)","467 (6%)"

