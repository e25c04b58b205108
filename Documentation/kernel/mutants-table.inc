.. Written by 'make mutants'.

Linux 6.12.122, seed 8: 300 of 3345 mutants.
The generator found 0 that the contracts had let by.

.. csv-table::
   :header: File,Drawn,Caught,Crashed,Missed,Hidden,Score,Reached

   "``fs/eventpoll.c``",32,20,6,2,4,93%,95%
   "``fs/select.c``",31,24,6,1,0,97%,98%
   "``lib/errseq.c``",2,2,0,0,0,100%,93%
   "``fs/sync.c``",10,9,0,0,1,100%,93%
   "``mm/filemap.c``",9,8,0,0,1,100%,92%
   "``fs/ext4/fsync.c``",8,8,0,0,0,100%,98%
   "``fs/ext4/super.c``",1,1,0,0,0,100%,100%
   "``fs/xfs/xfs_file.c``",0,0,0,0,0,-,97%
   "``fs/xfs/xfs_log.c``",4,2,2,0,0,100%,95%
   "``fs/xfs/xfs_super.c``",0,0,0,0,0,-,89%
   "``block/fops.c``",11,9,0,0,2,100%,96%
   "``block/blk-flush.c``",9,4,3,1,1,88%,90%
   "``io_uring/poll.c``",17,14,2,0,1,100%,98%
   "``io_uring/rw.c``",22,19,0,0,3,100%,97%
   "``io_uring/sync.c``",0,0,0,0,0,-,100%
   "``io_uring/cancel.c``",7,6,1,0,0,100%,99%
   "``io_uring/uring_cmd.c``",3,1,2,0,0,100%,98%
   "``fs/aio.c``",27,21,5,0,1,100%,98%
   "``fs/iomap/direct-io.c``",23,16,3,3,1,86%,98%
   "``fs/btrfs/tree-log.c``",39,20,11,2,6,94%,96%
   "``fs/ext4/fast_commit.c``",45,32,5,3,5,92%,95%
   "**All**",300,216,46,12,26,96%,96%
   "``fs/eventpoll.c``, by the kernel's own selftest",32,6,6,16,4,43%,-

.. csv-table::
   :header: Survivor,Kind,Reason

   "``block/blk-flush.c:blk_kick_flush:flag2``",hidden,"The loop driver knows a flush by its operation alone."
   "``block/blk-flush.c:blk_kick_flush:zero1``",missed,"It needs a flush behind a write with FUA that takes over five seconds."
   "``block/fops.c:__blkdev_direct_IO_async:call2``",hidden,"It leaks memory."
   "``block/fops.c:blkdev_fsync:assign3``",hidden,"No driver in this kernel fails a flush as unsupported."
   "``fs/aio.c:__io_submit_one:zero4``",hidden,"Only a vectored write reads the argument."
   "``fs/btrfs/tree-log.c:btrfs_log_all_xattrs:call2``",hidden,"The flag only saves a search."
   "``fs/btrfs/tree-log.c:btrfs_log_all_xattrs:zero8``",hidden,"The argument means nothing for an extended attribute."
   "``fs/btrfs/tree-log.c:btrfs_log_changed_extents:assign2``",missed,"It needs an fsync of over 16,384 changed extents, which then does not commit."
   "``fs/btrfs/tree-log.c:btrfs_log_inode:call12``",missed,"It needs a writer that asks for a leaf's lock between two searches."
   "``fs/btrfs/tree-log.c:btrfs_log_new_name:assign4``",hidden,"The value stays 1, and only a negative one matters."
   "``fs/btrfs/tree-log.c:btrfs_sync_log:zero16``",hidden,"The next call looks at the errors of both logs."
   "``fs/btrfs/tree-log.c:btrfs_sync_log:zero5``",hidden,"It shortens a pause in which other fsyncs may join."
   "``fs/btrfs/tree-log.c:btrfs_sync_log:zero8``",hidden,"The result is not used, and the commit that follows clears the error."
   "``fs/eventpoll.c:ep_done_scan:call3``",hidden,"Only for a machine that can suspend, which this kernel cannot."
   "``fs/eventpoll.c:ep_done_scan:call8``",hidden,"Only for a machine that can suspend, which this kernel cannot."
   "``fs/eventpoll.c:ep_loop_check_proc:assign1``",missed,"It needs a file that is added to an instance just as that is being nested."
   "``fs/eventpoll.c:ep_poll:assign8``",missed,"It needs an event for a waiter that has timed out and not yet run."
   "``fs/eventpoll.c:ep_poll_safewake:assign4``",hidden,"Only for the check of lock order, which this kernel lacks."
   "``fs/eventpoll.c:ep_poll_safewake:flag2``",hidden,"This kernel is built with the other version of the function."
   "``fs/ext4/fast_commit.c:ext4_fc_commit:zero18``",hidden,"Only a tracepoint reads it."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_del_range:assign7``",missed,"It needs a deleted extent that lies in two groups of blocks."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_del_range:zero11``",missed,"It needs a deleted extent that lies in two groups of blocks."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_inode:assign14``",missed,"It needs a new inode that is replayed without its creation."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_inode:assign18``",hidden,"No inode is cached during a replay, so this one was just read with that value."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_inode:call9``",hidden,"No inode is cached during a replay, so this one was just read with that seed."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_unlink:zero4``",hidden,"The constant is zero."
   "``fs/ext4/fast_commit.c:ext4_fc_submit_bh:call2``",hidden,"The end of the write sets the flag before the commit reads it."
   "``fs/iomap/direct-io.c:__iomap_dio_rw:flag1``",hidden,"The writes that can come here lose the flag further on."
   "``fs/iomap/direct-io.c:iomap_dio_bio_iter:assign11``",missed,"It changes which writes a loop device may merge, which no contract counts."
   "``fs/iomap/direct-io.c:iomap_dio_done:flag1``",missed,"It needs a read of two parts, one turned away and one ended by the reader itself."
   "``fs/iomap/direct-io.c:iomap_dio_done:negate2``",missed,"It needs a read of two parts, one turned away and one ended by the reader itself."
   "``fs/select.c:do_restart_poll:assign5``",missed,"Only a tracer sees it, when a restarted poll is stopped again."
   "``fs/sync.c:sync_file_range:assign3``",hidden,"Only for a 32-bit kernel."
   "``io_uring/poll.c:__io_arm_poll_handler:assign1``",hidden,"Nothing reads the field."
   "``io_uring/rw.c:__io_complete_rw_common:assign2``",hidden,"Both callers then set the result themselves."
   "``io_uring/rw.c:__io_read:zero6``",hidden,"The constant is zero."
   "``io_uring/rw.c:io_write:zero8``",hidden,"The flags matter only in a worker, whose requests skip the step that reads them."
   "``mm/filemap.c:file_check_and_advance_wb_err:assign1``",hidden,"Only a tracepoint reads it."
