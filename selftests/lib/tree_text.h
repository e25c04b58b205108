/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes a tree out as text, so that two can be compared. */
#ifndef SELFTESTS_TREE_TEXT_H
#define SELFTESTS_TREE_TEXT_H

#include <string.h>

#include "check/model/tree.h"

/* Returns a new array of the node's size. */
static inline char *node_bytes(const struct node *node)
{
	char *bytes = g_malloc0(node->size + 1);

	for (size_t i = 0; i < node->nr_pieces; i++) {
		struct piece piece = node->pieces[i];

		if (piece.offset >= node->size)
			continue;
		piece.length = MIN(piece.length, node->size - piece.offset);
		if (piece.bytes)
			memcpy(bytes + piece.offset, piece.bytes, piece.length);
		else
			memset(bytes + piece.offset, 0, piece.length);
	}
	return bytes;
}

/* A line for each name: the mode, the file's first name, its size and a hash; and xattrs. */
static inline char *tree_text(const struct tree *tree)
{
	g_autoptr(GHashTable) paths = tree_paths(tree);
	g_autoptr(GList) names =
		g_list_sort(g_hash_table_get_keys(paths), (GCompareFunc)strcmp);
	g_autofree const char **firsts = g_new0(const char *, tree->nr_nodes);
	GString *text = g_string_new(NULL);

	for (GList *name = names; name; name = name->next) {
		size_t number = GPOINTER_TO_SIZE(
			g_hash_table_lookup(paths, name->data));
		const struct node *node = &tree->nodes[number];
		g_autofree char *bytes = node_bytes(node);

		firsts[number] = firsts[number] ?: name->data;
		g_string_append_printf(text, "%s %o %s %ju %jx\n%s",
				       (char *)name->data, node->mode,
				       firsts[number], (uintmax_t)node->size,
				       (uintmax_t)XXH64(bytes, node->size, 0),
				       node->xattrs ?: "");
	}
	return g_string_free(text, false);
}

#endif
