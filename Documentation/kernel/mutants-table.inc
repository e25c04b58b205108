.. Written by 'make mutants'.

Linux 6.12.122, seed 6: 300 of 3345 mutants.
The generator found 0 that the contracts had let by.

.. csv-table::
   :header: File,Drawn,Caught,Crashed,Missed,Hidden,Score,Reached

   "``fs/eventpoll.c``",33,20,9,0,4,100%,95%
   "``fs/select.c``",19,14,3,1,1,94%,93%
   "``lib/errseq.c``",1,1,0,0,0,100%,93%
   "``fs/sync.c``",11,9,0,1,1,90%,92%
   "``mm/filemap.c``",13,7,2,1,3,90%,92%
   "``fs/ext4/fsync.c``",4,4,0,0,0,100%,98%
   "``fs/ext4/super.c``",2,2,0,0,0,100%,100%
   "``fs/xfs/xfs_file.c``",3,2,1,0,0,100%,97%
   "``fs/xfs/xfs_log.c``",2,1,0,0,1,100%,95%
   "``fs/xfs/xfs_super.c``",2,1,0,1,0,50%,89%
   "``block/fops.c``",13,11,2,0,0,100%,96%
   "``block/blk-flush.c``",6,2,0,3,1,40%,87%
   "``io_uring/poll.c``",19,15,1,0,3,100%,97%
   "``io_uring/rw.c``",19,12,0,5,2,71%,96%
   "``io_uring/sync.c``",5,5,0,0,0,100%,100%
   "``io_uring/cancel.c``",5,3,1,0,1,100%,99%
   "``io_uring/uring_cmd.c``",8,6,1,0,1,100%,98%
   "``fs/aio.c``",32,21,10,0,1,100%,98%
   "``fs/iomap/direct-io.c``",19,12,4,1,2,94%,98%
   "``fs/btrfs/tree-log.c``",48,32,10,4,2,91%,95%
   "``fs/ext4/fast_commit.c``",36,23,4,4,5,87%,95%
   "**All**",300,203,48,21,28,92%,95%
   "``fs/eventpoll.c``, by the kernel's own selftest",33,11,8,10,4,66%,-

.. csv-table::
   :header: Survivor,Kind,Reason

   "``block/blk-flush.c:blk_flush_complete_seq:assign5``",missed,"It changes whether a flush waits for a write with FUA that is in flight."
   "``block/blk-flush.c:blk_flush_complete_seq:negate2``",missed,"It changes whether a flush waits for a write with FUA that is in flight."
   "``block/blk-flush.c:blk_kick_flush:assign5``",hidden,"Only with an I/O scheduler, which this kernel lacks."
   "``block/blk-flush.c:flush_end_io:assign1``",missed,"It needs a flush that fails just as its time runs out."
   "``fs/aio.c:aio_complete:call4``",hidden,"The waiter leaves the queue by itself."
   "``fs/btrfs/tree-log.c:btrfs_log_all_xattrs:negate11``",missed,"It needs a lack of memory while the attributes are copied."
   "``fs/btrfs/tree-log.c:btrfs_log_changed_extents:call5``",hidden,"It only changes the order in which they are put into a sorted tree."
   "``fs/btrfs/tree-log.c:btrfs_log_inode:call17``",missed,"It needs a folder whose pending entries are logged a second time."
   "``fs/btrfs/tree-log.c:btrfs_log_inode:call2``",hidden,"Nothing reads the flag of a folder."
   "``fs/btrfs/tree-log.c:btrfs_sync_log:call34``",missed,"It needs a filesystem that fails elsewhere while its log is being written."
   "``fs/btrfs/tree-log.c:btrfs_sync_log:call8``",missed,"It needs a log whose writes cannot even be started."
   "``fs/eventpoll.c:do_epoll_create:call3``",hidden,"It leaks memory."
   "``fs/eventpoll.c:ep_insert:negate6``",hidden,"Only for a machine that can suspend, which this kernel cannot."
   "``fs/eventpoll.c:ep_modify:call4``",hidden,"Only for a machine that can suspend, which this kernel cannot."
   "``fs/eventpoll.c:ep_remove_epi:call3``",hidden,"Only for a machine that can suspend, which this kernel cannot."
   "``fs/ext4/fast_commit.c:__track_dentry_update:call3``",hidden,"It leaks memory."
   "``fs/ext4/fast_commit.c:ext4_fc_commit:zero3``",missed,"It needs an fsync that waits for a fast commit which does not cover it."
   "``fs/ext4/fast_commit.c:ext4_fc_commit:zero6``",hidden,"Only a tracepoint reads it."
   "``fs/ext4/fast_commit.c:ext4_fc_mark_ineligible:assign4``",hidden,"The transaction's number only rises, so either branch stores it."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_del_range:call2``",hidden,"Removing the extents frees the same blocks."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_del_range:zero2``",hidden,"Removing the extents frees the same blocks."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_inode:assign18``",missed,"It needs an inode that is given anew while its old self is in memory."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_inode:call2``",missed,"It may leave a file's old blocks marked as used; no contract has shown that."
   "``fs/ext4/fast_commit.c:ext4_fc_replay_unlink:assign6``",missed,"It needs the replay of an unlink whose name is gone already."
   "``fs/iomap/direct-io.c:__iomap_dio_rw:flag11``",missed,"It needs a polled read that begins in a hole."
   "``fs/iomap/direct-io.c:__iomap_dio_rw:flag1``",hidden,"The writes that can come here lose the flag further on."
   "``fs/iomap/direct-io.c:iomap_dio_bio_iter:negate9``",hidden,"It clears a flag that no caller in this kernel asks for."
   "``fs/select.c:do_select:assign13``",missed,"It needs a descriptor that is closed during the wait, behind one that is idle."
   "``fs/select.c:poll_select_finish:negate5``",hidden,"It clears a structure that is then filled whole."
   "``fs/sync.c:sync_file_range:negate5``",missed,"It needs a range beyond 16 TiB."
   "``fs/sync.c:sync_filesystem:assign2``",hidden,"A later call writes the same pages, and waits."
   "``fs/xfs/xfs_log.c:xlog_write_iclog:negate6``",hidden,"The call that it guards does nothing on x86."
   "``fs/xfs/xfs_super.c:xfs_fs_sync_fs:call2``",missed,"It needs a background clean-up that is due during a freeze."
   "``io_uring/cancel.c:__io_async_cancel:zero4``",hidden,"The constant is zero."
   "``io_uring/poll.c:io_poll_add:flag5``",hidden,"The flag then leads to a queue that is known to be left."
   "``io_uring/poll.c:io_poll_check_events:call4``",hidden,"Only for busy polling of a network card, which the guest lacks."
   "``io_uring/poll.c:io_poll_find:zero3``",hidden,"No caller gives the flag that leads here."
   "``io_uring/rw.c:__io_read:assign13``",missed,"It needs a linked read that falls short, and whose second attempt ends at once."
   "``io_uring/rw.c:__io_read:flag3``",missed,"A read that the drive turned away is then made once more, which no contract counts."
   "``io_uring/rw.c:io_rw_init_file:assign4``",hidden,"Only for polled queues, which no driver in this kernel has."
   "``io_uring/rw.c:io_write:call1``",missed,"It needs a short write to a file, whose rest is turned away once."
   "``io_uring/rw.c:kiocb_done:call4``",hidden,"The request's own clean-up frees the same memory."
   "``io_uring/rw.c:kiocb_done:call6``",missed,"It needs a transfer that another thread turns away just after it is sent."
   "``io_uring/rw.c:kiocb_done:flag1``",missed,"It needs a transfer that another thread turns away just after it is sent."
   "``io_uring/uring_cmd.c:io_uring_cmd:flag3``",hidden,"No driver in this kernel reads the flag."
   "``mm/filemap.c:file_check_and_advance_wb_err:assign1``",hidden,"Only a tracepoint reads it."
   "``mm/filemap.c:file_check_and_advance_wb_err:zero2``",hidden,"The constant is zero."
   "``mm/filemap.c:filemap_fdatawait_range:zero1``",missed,"It also waits for the pages before the range, for callers that no contract holds up."
   "``mm/filemap.c:filemap_read_folio:negate2``",hidden,"Only for pressure statistics, which this kernel lacks."
