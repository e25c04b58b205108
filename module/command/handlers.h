/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers that the command table names. */
#ifndef FICKLE_HANDLERS_H
#define FICKLE_HANDLERS_H

#include "command/command.h"

/* control.c */
int fickle_cmd_create(struct fickle_call *call);
int fickle_cmd_destroy(struct fickle_call *call);
int fickle_cmd_find(struct fickle_call *call);
int fickle_cmd_info(struct fickle_call *call);
int fickle_cmd_list(struct fickle_call *call);
int fickle_cmd_trace_list(struct fickle_call *call);
int fickle_cmd_set(struct fickle_call *call);
int fickle_cmd_cut(struct fickle_call *call);
int fickle_cmd_restore(struct fickle_call *call);

/* inject.c */
int fickle_cmd_rule_add(struct fickle_call *call);
int fickle_cmd_rule_remove(struct fickle_call *call);
int fickle_cmd_rule_list(struct fickle_call *call);
int fickle_cmd_held_list(struct fickle_call *call);
int fickle_cmd_release(struct fickle_call *call);

/* wait.c */
int fickle_cmd_wait(struct fickle_call *call);
int fickle_cmd_cancel(struct fickle_call *call);

/* data.c */
int fickle_cmd_nop(struct fickle_call *call);
int fickle_cmd_read(struct fickle_call *call);
int fickle_cmd_write(struct fickle_call *call);
int fickle_cmd_flush(struct fickle_call *call);

/* view.c */
int fickle_cmd_peek(struct fickle_call *call);
int fickle_cmd_extent(struct fickle_call *call);

/* file/commands.c */
int fickle_cmd_writeback(struct fickle_call *call);
int fickle_cmd_evict(struct fickle_call *call);

/* stream/far_end.c */
int fickle_cmd_drain(struct fickle_call *call);

/* socket/attach.c */
int fickle_cmd_attach(struct fickle_call *call);

/* disk/clone.c */
int fickle_cmd_copy(struct fickle_call *call);
int fickle_cmd_poke(struct fickle_call *call);
int fickle_cmd_apply(struct fickle_call *call);

/* disk/record.c */
int fickle_cmd_log_start(struct fickle_call *call);
int fickle_cmd_log_stop(struct fickle_call *call);
int fickle_cmd_log_clear(struct fickle_call *call);
int fickle_cmd_log_list(struct fickle_call *call);
int fickle_cmd_log_data(struct fickle_call *call);

#endif
