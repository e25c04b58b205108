/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A guest asks the host each time it opens one of the host's files or follows one
 * of its links, even if it has the content. A copy in the guest spares that.
 */
#ifndef VM_NEARBY_H
#define VM_NEARBY_H

/* Begins to note what is opened in @root. Outside a guest it does nothing. */
int nearby_watch(const char *root);

/* Ends that @watch, and copies those files, as far as memory is plentiful. */
void nearby_copy(int watch);

#endif
