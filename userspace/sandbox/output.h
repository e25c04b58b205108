/* SPDX-License-Identifier: GPL-2.0-only */
/* The start and the end of what a program prints, and exactly how much lay between. */
#ifndef SANDBOX_OUTPUT_H
#define SANDBOX_OUTPUT_H

#include <stddef.h>
#include <stdint.h>

#define OUTPUT_HEAD 4096
#define OUTPUT_SIZE 12288

/* Starts zeroed. What was left out came after the first OUTPUT_HEAD bytes. */
struct output {
	size_t size;
	uint64_t omitted_bytes, omitted_lines;
	char text[OUTPUT_SIZE];
};

void output_add(struct output *output, const char *data, size_t size);

/* As a new string that is safe to show, with a mark where some is left out. */
char *output_text(const struct output *output);

#endif
