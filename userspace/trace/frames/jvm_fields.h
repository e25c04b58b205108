/* SPDX-License-Identifier: GPL-2.0-only */
/* libjvm.so publishes where the fields of its classes lie. */
#ifndef TRACE_FRAMES_JVM_FIELDS_H
#define TRACE_FRAMES_JVM_FIELDS_H

#include "trace/frames/language.h"
#include "trace/frames/memory.h"

enum field {
	VERSION,
	THREADS,
	LIST_LENGTH,
	LIST_THREADS,
	THREAD_SYSTEM,
	THREAD_ID,
	THREAD_ANCHOR,
	ANCHOR_SP,
	ANCHOR_PC,
	ANCHOR_FP,
	INTERPRETER,
	STUBS_START,
	STUBS_SIZE,
	HEAPS,
	ARRAY_LENGTH,
	ARRAY_DATA,
	HEAP_MEMORY,
	HEAP_MAP,
	HEAP_SHIFT,
	SPACE_LOW,
	SPACE_HIGH,
	BLOCK_SIZE,
	BLOB_NAME,
	BLOB_FRAME_SIZE,
	BLOB_CODE,
	COMPILE_ID,
	ORIGINAL_PC,
	PCS,
	PCS_END,
	SCOPES,
	METADATA,
	RELOCATIONS,
	PC_SIZE,
	PC_OFFSET,
	PC_SCOPE,
	METHOD_CONSTANT,
	METHOD_SIZE,
	METHOD_POOL,
	METHOD_FLAGS,
	METHOD_CODE_SIZE,
	METHOD_NAME,
	POOL_SIZE,
	POOL_CLASS,
	POOL_FILE,
	CLASS_NAME,
	SYMBOL_LENGTH,
	SYMBOL_TEXT,
	NR_FIELDS
};

/* Gives each its offset, its size or its static address. False if one is missing. */
bool jvm_find_fields(struct memory *memory, Dwfl_Module *module,
		     uint64_t fields[NR_FIELDS]);

#endif
