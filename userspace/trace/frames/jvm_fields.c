// SPDX-License-Identifier: GPL-2.0-only
#include "trace/frames/jvm_fields.h"

/* What a field is called, and its stand-in in other versions. A class is its size. */
static const char *const names[NR_FIELDS][2] = {
	[VERSION] = { "Abstract_VM_Version::_vm_major_version" },
	[THREADS] = { "ThreadsSMRSupport::_java_thread_list" },
	[LIST_LENGTH] = { "ThreadsList::_length" },
	[LIST_THREADS] = { "ThreadsList::_threads" },
	[THREAD_SYSTEM] = { "JavaThread::_osthread", "Thread::_osthread" },
	[THREAD_ID] = { "OSThread::_thread_id" },
	[THREAD_ANCHOR] = { "JavaThread::_anchor" },
	[ANCHOR_SP] = { "JavaFrameAnchor::_last_Java_sp" },
	[ANCHOR_PC] = { "JavaFrameAnchor::_last_Java_pc" },
	[ANCHOR_FP] = { "JavaFrameAnchor::_last_Java_fp" },
	[INTERPRETER] = { "AbstractInterpreter::_code" },
	[STUBS_START] = { "StubQueue::_stub_buffer" },
	[STUBS_SIZE] = { "StubQueue::_buffer_limit" },
	[HEAPS] = { "CodeCache::_heaps" },
	[ARRAY_LENGTH] = { "GrowableArrayBase::_len" },
	[ARRAY_DATA] = { "GrowableArray<int>::_data" },
	[HEAP_MEMORY] = { "CodeHeap::_memory" },
	[HEAP_MAP] = { "CodeHeap::_segmap" },
	[HEAP_SHIFT] = { "CodeHeap::_log2_segment_size" },
	[SPACE_LOW] = { "VirtualSpace::_low" },
	[SPACE_HIGH] = { "VirtualSpace::_high" },
	[BLOCK_SIZE] = { "HeapBlock" },
	[BLOB_NAME] = { "CodeBlob::_name" },
	[BLOB_FRAME_SIZE] = { "CodeBlob::_frame_size" },
	[BLOB_CODE] = { "CodeBlob::_code_begin", "CodeBlob::_code_offset" },
	[COMPILE_ID] = { "nmethod::_compile_id" },
	[ORIGINAL_PC] = { "nmethod::_orig_pc_offset" },
	[PCS] = { "nmethod::_scopes_pcs_offset" },
	[PCS_END] = { "nmethod::_dependencies_offset",
		      "nmethod::_scopes_data_offset" },
	[SCOPES] = { "CompiledMethod::_scopes_data_begin",
		     "nmethod::_immutable_data" },
	[METADATA] = { "nmethod::_metadata_offset", "CodeBlob::_mutable_data" },
	[RELOCATIONS] = { "CodeBlob::_relocation_size", "CodeBlob::_size" },
	[PC_SIZE] = { "PcDesc" },
	[PC_OFFSET] = { "PcDesc::_pc_offset" },
	[PC_SCOPE] = { "PcDesc::_scope_decode_offset" },
	[METHOD_CONSTANT] = { "Method::_constMethod" },
	[METHOD_SIZE] = { "ConstMethod" },
	[METHOD_POOL] = { "ConstMethod::_constants" },
	[METHOD_FLAGS] = { "ConstMethod::_flags",
			   "ConstMethod::_flags._flags" },
	[METHOD_CODE_SIZE] = { "ConstMethod::_code_size" },
	[METHOD_NAME] = { "ConstMethod::_name_index" },
	[POOL_SIZE] = { "ConstantPool" },
	[POOL_CLASS] = { "ConstantPool::_pool_holder" },
	[POOL_FILE] = { "ConstantPool::_source_file_name_index" },
	[CLASS_NAME] = { "Klass::_name" },
	[SYMBOL_LENGTH] = { "Symbol::_length" },
	[SYMBOL_TEXT] = { "Symbol::_body" },
};

static char *read_name(struct memory *memory, uint64_t pointer)
{
	uint64_t at = memory_word(memory, pointer);
	GString *name = g_string_new(NULL);
	char letter;

	while ((letter = (char)memory_number(memory, at++, 1)))
		g_string_append_c(name, letter);
	return g_string_free(name, false);
}

/* Maps "Class::field" and "Class" to their entries in the two published tables. */
static void read_table(struct memory *memory, Dwfl_Module *module, bool types,
		       GHashTable *values)
{
	/* VMStructEntry and VMTypeEntry, in runtime/vmStructs.hpp. */
	enum {
		FIELD = 8,
		IS_STATIC = 24,
		OFFSET = 32,
		ADDRESS = 40,
		SIZE = 32
	};
	uint64_t entry = memory_word(
		memory, exported_address(module, types ? "gHotSpotVMTypes" :
							 "gHotSpotVMStructs"));

	for (; memory_word(memory, entry); entry += types ? 40 : 48) {
		g_autofree char *class = read_name(memory, entry);
		g_autofree char *field =
			types ? NULL : read_name(memory, entry + FIELD);
		uint64_t at = types ? SIZE :
			      memory_number(memory, entry + IS_STATIC, 4) ?
				      ADDRESS :
				      OFFSET;

		g_hash_table_insert(
			values, g_strjoin("::", class, field, NULL),
			GSIZE_TO_POINTER(memory_word(memory, entry + at)));
	}
}

bool jvm_find_fields(struct memory *memory, Dwfl_Module *module,
		     uint64_t fields[NR_FIELDS])
{
	g_autoptr(GHashTable) values =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	read_table(memory, module, false, values);
	read_table(memory, module, true, values);
	for (int i = 0; i < NR_FIELDS; i++) {
		const char *name =
			names[i][!g_hash_table_contains(values, names[i][0])];

		if (!name || !g_hash_table_contains(values, name))
			return false;
		fields[i] = GPOINTER_TO_SIZE(g_hash_table_lookup(values, name));
	}
	return true;
}
