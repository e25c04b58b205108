.. Written by 'make mutants'.

Linux 6.12.122, seed 5: 150 of 3362 mutants.
The generator found 0 that the contracts had let by.

.. csv-table::
   :header: File,Drawn,Caught,Crashed,Missed,Hidden,Score,Reached

   "``fs/eventpoll.c``",16,9,3,0,4,100%,93%
   "``fs/select.c``",8,6,0,1,1,86%,93%
   "``lib/errseq.c``",1,1,0,0,0,100%,93%
   "``fs/sync.c``",3,3,0,0,0,100%,92%
   "``mm/filemap.c``",3,0,0,0,3,-,92%
   "``fs/ext4/fsync.c``",1,1,0,0,0,100%,98%
   "``fs/ext4/super.c``",0,0,0,0,0,-,100%
   "``fs/xfs/xfs_file.c``",1,1,0,0,0,100%,94%
   "``fs/xfs/xfs_log.c``",0,0,0,0,0,-,83%
   "``fs/xfs/xfs_super.c``",1,0,0,1,0,0%,89%
   "``block/fops.c``",9,7,0,1,1,88%,95%
   "``block/blk-flush.c``",4,1,0,2,1,33%,87%
   "``io_uring/poll.c``",12,8,0,3,1,73%,94%
   "``io_uring/rw.c``",5,3,1,0,1,100%,96%
   "``io_uring/sync.c``",3,2,1,0,0,100%,100%
   "``io_uring/cancel.c``",4,3,0,1,0,75%,99%
   "``io_uring/uring_cmd.c``",7,4,1,2,0,71%,98%
   "``fs/aio.c``",17,12,0,2,3,86%,96%
   "``fs/iomap/direct-io.c``",4,2,0,1,1,67%,97%
   "``fs/btrfs/tree-log.c``",27,15,6,5,1,81%,93%
   "``fs/ext4/fast_commit.c``",24,18,1,1,4,95%,94%
   "**All**",150,96,13,20,21,84%,94%
   "``fs/eventpoll.c``, by the kernel's own selftest",16,5,3,4,4,67%,-

.. csv-table::
   :header: Survivor,Kind,Reason

   "``block/blk-flush.c:blk_insert_flush:call1``",missed,"It needs a cache that is turned off while a flush is on its way."
   "``block/blk-flush.c:blk_kick_flush:assign5``",hidden,"Only with an I/O scheduler, which this kernel lacks."
   "``block/blk-flush.c:flush_end_io:assign1``",missed,"It needs a flush that fails just as its time runs out."
   "``block/fops.c:__blkdev_direct_IO_simple:zero3``",hidden,"The constant is zero."
   "``block/fops.c:blkdev_read_iter:call4``",missed,"It needs a caller that goes on with its buffer after the disk's end."
   "``fs/aio.c:aio_complete:negate2``",hidden,"A submission that finds no slot does the same counting."
   "``fs/aio.c:aio_poll:call1``",missed,"The field then holds what was there before. It crashed once, but not when tried again."
   "``fs/aio.c:aio_read_events:assign2``",missed,"It needs a wait with no event yet whose context is destroyed."
   "``fs/aio.c:read_events:zero4``",hidden,"The call that starts the timer gives the mode again."
   "``fs/aio.c:read_events:zero6``",hidden,"It only makes the timer more punctual."
   "``fs/btrfs/tree-log.c:btrfs_log_changed_extents:call14``",missed,"It needs a commit that races with the end of a logged write."
   "``fs/btrfs/tree-log.c:btrfs_log_inode:call17``",missed,"It needs a folder whose pending entries are logged a second time."
   "``fs/btrfs/tree-log.c:btrfs_sync_log:assign24``",missed,"It needs a filesystem that fails while its log is being written."
   "``fs/btrfs/tree-log.c:btrfs_sync_log:zero12``",missed,"It needs a third round of overlapping fsyncs in several subvolumes."
   "``fs/btrfs/tree-log.c:btrfs_sync_log:zero21``",missed,"It also writes the superblock's copies, which no contract counts."
   "``fs/btrfs/tree-log.c:btrfs_sync_log:zero5``",hidden,"It only shortens a wait for others to join the commit."
   "``fs/eventpoll.c:ep_modify:assign1``",hidden,"Only for a machine that can suspend, which this kernel cannot."
   "``fs/eventpoll.c:ep_poll_callback:call2``",hidden,"Only for a machine that can suspend, which this kernel cannot."
   "``fs/eventpoll.c:ep_poll_safewake:zero1``",hidden,"It is compiled only with lockdep."
   "``fs/eventpoll.c:eventpoll_release_file:call3``",hidden,"It leaks memory."
   "``fs/ext4/fast_commit.c:__track_dentry_update:call1``",hidden,"Only for encrypted folders, which this kernel lacks."
   "``fs/ext4/fast_commit.c:ext4_fc_mark_ineligible:negate3``",missed,"It needs a change outside a handle, while a transaction runs."
   "``fs/ext4/fast_commit.c:ext4_fc_perform_commit:call2``",hidden,"It only stops requests from being batched."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_inode:assign12``",hidden,"The same block is dirtied and written again below."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_inode:zero3``",hidden,"The constant is zero."
   "``fs/iomap/direct-io.c:__iomap_dio_rw:assign14``",missed,"It needs a cached page that a direct write cannot drop."
   "``fs/iomap/direct-io.c:iomap_dio_bio_iter:flag8``",hidden,"Only for polled queues, which no driver in this kernel has."
   "``fs/select.c:do_select:assign4``",hidden,"It joins wait queues, and leaves them before it returns."
   "``fs/select.c:poll_select_set_timeout:assign1``",missed,"The time then holds what was on the stack, which had passed too."
   "``fs/xfs/xfs_super.c:xfs_fs_sync_fs:call3``",missed,"It needs a background clean-up that is due during a freeze."
   "``io_uring/cancel.c:io_async_cancel:zero4``",missed,"A worker leaves out a lock, which only a race can show."
   "``io_uring/poll.c:__io_arm_poll_handler:call11``",missed,"It needs a wake-up that races with a worker's arming of the poll."
   "``io_uring/poll.c:__io_arm_poll_handler:flag1``",missed,"A worker leaves out a lock, which only a race can show."
   "``io_uring/poll.c:io_arm_poll_handler:flag10``",missed,"It needs a driver that reports WRNORM without OUT."
   "``io_uring/poll.c:io_poll_check_events:assign5``",hidden,"The other bits are clear by then."
   "``io_uring/rw.c:__io_read:assign8``",hidden,"Each attempt sets the function anew, and a multishot read never calls it."
   "``io_uring/uring_cmd.c:io_uring_cmd_del_cancelable:flag1``",missed,"It needs a driver that marks a command again after it has ended."
   "``io_uring/uring_cmd.c:io_uring_cmd_done:zero1``",missed,"It leaves out a lock, which only a race can show."
   "``mm/filemap.c:file_check_and_advance_wb_err:assign1``",hidden,"Only a tracepoint reads it."
   "``mm/filemap.c:file_check_and_advance_wb_err:zero2``",hidden,"The constant is zero."
   "``mm/filemap.c:filemap_read_folio:negate2``",hidden,"Only for pressure statistics, which this kernel lacks."
