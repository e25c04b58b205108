.. Written by scripts/bench-manual.

Measured by ``fickle bench --pairs 41`` on Linux 6.12.122+deb12-amd64, in a guest with 1 CPU, under emulation. The host: AMD EPYC, 2 cores.

syscall: a system call against a vDSO call
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

The monotonic clock is read through the vDSO and through syscall(2), and must not go back.

.. csv-table:: Nanoseconds for a call
   :header: "path","vDSO","system call"

   "clock_gettime","181 (15%)","1103 (15%)"

read-size: throughput by the size of a read
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

pread walks through a file of 8 MiB in memory.

.. image:: bench/read-size.svg
   :alt: MiB read each second, by read size

.. csv-table:: MiB read each second
   :header: "read size","64 B","256 B","1 KiB","4 KiB","16 KiB","64 KiB","256 KiB","1 MiB","4 MiB"

   "pread","17.6 (18%)","64.6 (8%)","247 (7%)","544 (11%)","701 (13%)","795 (16%)","885 (16%)","839 (23%)","819 (27%)"

writev: the fixed and the marginal cost of a vectored write
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

pwritev puts segments of 64 bytes into a file in memory. A line is fitted to the medians by least squares on the relative error.

.. image:: bench/writev.svg
   :alt: Microseconds for a call, by segments

.. csv-table:: Microseconds for a call
   :header: "segments","1","4","16","64","256","1024"

   "pwritev","5.61 (30%)","4.8 (19%)","8.84 (24%)","21.1 (26%)","115 (10%)","1069 (7%)"

.. csv-table:: Fitted cost, in nanoseconds
   :header: "part","each call","each segment"

   "pwritev","3900","357"

poll: select, poll and epoll with one of many descriptors ready
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

The descriptors are eventfds, and the one in the middle is ready. The call never sleeps.

.. image:: bench/poll.svg
   :alt: Microseconds to find the ready descriptor, by descriptors

.. csv-table:: Microseconds to find the ready descriptor
   :header: "descriptors","10","100","1000","10000"

   "select","8.43 (10%)","51.7 (9%)","413 (4%)","6820 (21%)"
   "poll","7.32 (8%)","46.6 (5%)","468 (9%)","5200 (33%)"
   "epoll","2.59 (5%)","2.49 (9%)","2.5 (9%)","2.97 (33%)"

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

   "1","715 (22%)","763 (18%)","683 (1%)","724 (16%)","493 (36%)"
   "2","692 (14%)","1269 (14%)","1278 (19%)","1460 (14%)","882 (18%)"
   "8","701 (31%)","4912 (28%)","4935 (25%)","5152 (14%)","3452 (45%)"
   "32","617 (19%)","15354 (21%)","14921 (13%)","15801 (12%)","10699 (36%)"
   "128","631 (14%)","27305 (15%)","35382 (19%)","36599 (8%)","29110 (22%)"

.. csv-table:: Microseconds of CPU for a read
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","121 (60%)","97.5 (27%)","83.1 (17%)","70 (60%)","1776 (40%)"
   "2","68.8 (13%)","49.1 (67%)","52.3 (27%)","49.9 (21%)","1094 (17%)"
   "8","70 (33%)","23.2 (52%)","21.4 (91%)","26.2 (94%)","261 (65%)"
   "32","82 (78%)","12.9 (86%)","16.4 (44%)","10.4 (34%)","61.5 (38%)"
   "128","91.3 (48%)","17 (9%)","12.6 (41%)","9.5 (41%)","25.2 (31%)"

.. csv-table:: System calls for a read
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","1","2","1","1","1"
   "2","1","1 (10%)","0.5 (7%)","0.53 (9%)","0.5 (3%)"
   "8","1","0.3 (20%)","0.14 (9%)","0.15 (28%)","0.13 (4%)"
   "32","1","0.11 (27%)","0.047 (56%)","0.039 (41%)","0.036 (14%)"
   "128","1","0.024 (10%)","0.012 (29%)","0.016 (21%)","0.039 (19%)"

depth-cache: pread, libaio and io_uring by queue depth, from the page cache
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

As depth-disk, but without O_DIRECT, from a cached file on ext4, or in a native run in --dir.

.. image:: bench/depth-cache.svg
   :alt: Reads each second, by depth

.. csv-table:: Reads each second
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","124774 (22%)","69820 (16%)","106174 (19%)","89593 (9%)","13688 (16%)"
   "2","123289 (12%)","85809 (17%)","120495 (9%)","112984 (3%)","30582 (9%)"
   "8","134589 (12%)","105058 (11%)","129791 (32%)","117587 (23%)","65634 (22%)"
   "32","135930 (2%)","103412 (15%)","135164 (6%)","130760 (23%)","117411 (26%)"
   "128","135640 (8%)","108904 (20%)","130690 (7%)","126132 (15%)","120957 (15%)"

.. csv-table:: Microseconds of CPU for a read
   :header: "depth","pread","libaio","io_uring","registered","SQPOLL"

   "1","7.87 (17%)","14.3 (16%)","9.42 (26%)","11 (13%)","69.3 (18%)"
   "2","7.96 (11%)","11.6 (18%)","8.31 (9%)","8.72 (4%)","31.4 (8%)"
   "8","7.4 (11%)","9.52 (13%)","7.71 (38%)","8.34 (20%)","14.9 (28%)"
   "32","7.32 (3%)","9.67 (15%)","7.4 (8%)","7.54 (25%)","8.35 (27%)"
   "128","7.27 (9%)","9.19 (23%)","7.66 (8%)","7.76 (14%)","7.85 (15%)"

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
   "10","2","2.23 (6%)","0.4 (41%)"
   "100","2","2.01 (1%)","0.078 (189%)"

.. csv-table:: Messages each second
   :header: "streams","threads","epoll","io_uring"

   "1","10858 (16%)","9788 (10%)","9078 (18%)"
   "10","10694 (28%)","19808 (37%)","20346 (11%)"
   "100","10225 (16%)","31749 (64%)","30828 (42%)"

cold: cold and warm reads
~~~~~~~~~~~~~~~~~~~~~~~~~

A file of 2 MiB is evicted, which mincore confirms, and read twice in blocks of 4 KiB; at random, readahead is off. It is on ext4 on a disk that delays each read by 200 us, or in a native run in --dir.

.. csv-table:: Microseconds for a read
   :header: "order","cold","warm"

   "sequential","37.1 (13%)","4.61 (29%)"
   "random","623 (14%)","5.41 (44%)"

sync: write, fsync, fdatasync and group commit against flush latency
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

Records of 4 KiB overwrite a file on ext4, on a disk that delays each flush. A group shares one fdatasync. The last record of each sample is read back from the disk.

.. image:: bench/sync.svg
   :alt: Records written each second, by flush latency

.. csv-table:: Records written each second
   :header: "flush latency","write","fsync","fdatasync","group of 8","group of 64"

   "100 us","39036 (40%)","1356 (5%)","1743 (18%)","7493 (21%)","16570 (21%)"
   "1 ms","31431 (78%)","584 (16%)","696 (22%)","4344 (12%)","16085 (6%)"
   "10 ms","41544 (35%)","89.9 (5%)","92.2 (7%)","703 (8%)","5239 (7%)"

copy: read and write against sendfile, splice and MSG_ZEROCOPY
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

A file in memory goes over loopback TCP to a thread that reads it. On the loopback the kernel copies MSG_ZEROCOPY data after all, so that column shows its overhead and not its gain.

.. image:: bench/copy.svg
   :alt: MiB sent each second, by size of a call

.. csv-table:: MiB sent each second
   :header: "size of a call","read + write","sendfile","splice","MSG_ZEROCOPY"

   "4 KiB","66.8 (59%)","77.3 (84%)","65.4 (62%)","50.2 (50%)"
   "64 KiB","104 (80%)","245 (60%)","271 (32%)","132 (28%)"
   "1 MiB","165 (27%)","276 (47%)","214 (69%)","205 (29%)"

