// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwinding is slow, and a program makes its calls from few places. So each stack
 * is unwound once, and known again by the return addresses that lie in it.
 */
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <string.h>

#include "trace/stack.h"
#include "trace/tracee.h"

#define MAX_FRAMES 32
#define MAX_KNOWN 64 /* stacks with one pc and sp */
#define WINDOW (32 * KIB) /* of the stack, read in one piece */

struct slot {
	uint64_t address, value;
};

struct known_stack {
	uint64_t pc, sp, link;
	const char *text;
	size_t nr_slots;
	struct slot slots[MAX_FRAMES]; /* where its return addresses lie */
};

struct unwinder {
	pid_t process;
	Dwfl *dwfl;
	GHashTable *known; /* a hash of pc and sp to an array of known_stack */

	/* Of the stack that is being read. */
	pid_t thread;
	uint64_t sp;
	size_t window_size;
	char window[WINDOW];
	GArray *reads; /* of struct slot */
	struct known_stack *result;
	GString *text;
	unsigned int frames;
	bool strange; /* it has an address that no known file covers */
};

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word,
		      void *context)
{
	struct unwinder *unwinder = context;
	uint64_t offset = address - unwinder->sp;

	if (offset > WINDOW - sizeof(*word))
		return tracee_read(unwinder->thread, address, word,
				   sizeof(*word));
	if (offset + sizeof(*word) > unwinder->window_size) {
		/* Never past the page that is wanted: the next may be unmapped. */
		size_t size =
			MIN(WINDOW, ((address + sizeof(*word) - 1) | 4095) + 1 -
					    unwinder->sp);

		if (!tracee_read(unwinder->thread,
				 unwinder->sp + unwinder->window_size,
				 unwinder->window + unwinder->window_size,
				 size - unwinder->window_size))
			return false;
		unwinder->window_size = size;
	}
	memcpy(word, unwinder->window + offset, sizeof(*word));
	return true;
}

static bool read_and_note(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word,
			  void *context)
{
	struct unwinder *unwinder = context;

	if (!read_word(dwfl, address, word, context))
		return false;
	g_array_append_vals(unwinder->reads, &(struct slot){ address, *word },
			    1);
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	const struct unwinder *unwinder = context;
	uint64_t registers[TRACEE_MAX_REGISTERS];
	unsigned int count = tracee_registers(unwinder->thread, registers);

	dwfl_thread_state_register_pc(thread, unwinder->result->pc);
	return count &&
	       dwfl_thread_state_registers(thread, 0, count, registers);
}

static pid_t no_thread(Dwfl *dwfl, void *context, void **thread_context)
{
	return 0;
}

static bool any_thread(Dwfl *dwfl, pid_t thread, void *context,
		       void **thread_context)
{
	*thread_context = context;
	return true;
}

static int no_debug_file(Dwfl_Module *module, void **data, const char *name,
			 Dwarf_Addr base, const char *file, const char *link,
			 GElf_Word checksum, char **found)
{
	return -1;
}

static void put_frame(struct unwinder *unwinder, Dwarf_Addr pc)
{
	Dwfl_Module *module = dwfl_addrmodule(unwinder->dwfl, pc);
	const unsigned char *id;
	GElf_Addr bias, unused;
	int size;

	if (!module || !dwfl_module_getelf(module, &bias)) {
		unwinder->strange |= !module;
		return;
	}
	g_string_append_printf(unwinder->text, "%" PRIx64 " -", pc - bias);
	size = dwfl_module_build_id(module, &id, &unused);
	for (int i = 0; i < size; i++)
		g_string_append_printf(unwinder->text, "%02x", id[i]);
	g_string_append_printf(unwinder->text, " %s\n",
			       dwfl_module_info(module, NULL, NULL, NULL, NULL,
						NULL, NULL, NULL));
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
	struct unwinder *unwinder = context;
	struct known_stack *result = unwinder->result;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, NULL))
		return DWARF_CB_ABORT;
	for (size_t i = unwinder->reads->len; unwinder->frames && i--;) {
		struct slot slot =
			g_array_index(unwinder->reads, struct slot, i);

		/* Pointer authentication signs the upper bits. */
		if ((uint32_t)slot.value == (uint32_t)pc) {
			result->slots[result->nr_slots++] = slot;
			break;
		}
	}
	/* Each address, the first too, is that of the instruction after a call. */
	put_frame(unwinder, pc - 1);
	return ++unwinder->frames < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void read_mappings(struct unwinder *unwinder)
{
	static const Dwfl_Callbacks finders = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = no_debug_file,
	};
	static const Dwfl_Thread_Callbacks readers = {
		.next_thread = no_thread,
		.get_thread = any_thread,
		.memory_read = read_and_note,
		.set_initial_registers = set_registers,
	};
	bool first = !unwinder->dwfl;

	if (first)
		unwinder->dwfl = dwfl_begin(&finders);
	dwfl_report_begin_add(unwinder->dwfl);
	dwfl_linux_proc_report(unwinder->dwfl, unwinder->thread);
	dwfl_report_end(unwinder->dwfl, NULL, NULL);
	if (first)
		dwfl_attach_state(unwinder->dwfl, NULL, unwinder->process,
				  &readers, unwinder);
}

static void walk(struct unwinder *unwinder)
{
	unwinder->result->nr_slots = 0;
	unwinder->frames = 0;
	unwinder->strange = false;
	g_array_set_size(unwinder->reads, 0);
	g_string_truncate(unwinder->text, 0);
	dwfl_getthread_frames(unwinder->dwfl, unwinder->thread, take_frame,
			      unwinder);
}

static void unwind_anew(struct unwinder *unwinder, struct known_stack *result)
{
	unwinder->result = result;
	if (unwinder->dwfl)
		walk(unwinder);
	/* It may have loaded a library since. */
	if (!unwinder->dwfl || unwinder->strange) {
		read_mappings(unwinder);
		walk(unwinder);
	}
	result->text = g_intern_string(unwinder->text->str);
}

static bool is_current(struct unwinder *unwinder,
		       const struct known_stack *known,
		       const struct known_stack *now)
{
	Dwarf_Word word;

	if (known->pc != now->pc || known->sp != now->sp ||
	    known->link != now->link)
		return false;
	/* The outermost first, which fills the window in one read. */
	for (size_t i = known->nr_slots; i--;)
		if (!read_word(NULL, known->slots[i].address, &word,
			       unwinder) ||
		    word != known->slots[i].value)
			return false;
	return true;
}

const char *unwind(struct unwinder *unwinder, pid_t thread, uint64_t pc,
		   uint64_t sp)
{
	struct known_stack now = { .pc = pc,
				   .sp = sp,
				   .link = tracee_link_register(thread) };
	void *key = GSIZE_TO_POINTER(pc * 31 + sp);
	GArray *similar = g_hash_table_lookup(unwinder->known, key);

	unwinder->thread = thread;
	unwinder->sp = sp;
	unwinder->window_size = 0;
	if (!similar) {
		similar = g_array_new(false, false, sizeof(now));
		g_hash_table_insert(unwinder->known, key, similar);
	}
	for (size_t i = 0; i < similar->len; i++) {
		const struct known_stack *known =
			&g_array_index(similar, struct known_stack, i);

		if (is_current(unwinder, known, &now))
			return known->text;
	}
	unwind_anew(unwinder, &now);
	if (similar->len == MAX_KNOWN)
		g_array_remove_index(similar, 0);
	g_array_append_val(similar, now);
	return now.text;
}

struct unwinder *unwinder_new(pid_t process)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->process = process;
	unwinder->known = g_hash_table_new_full(NULL, NULL, NULL,
						(GDestroyNotify)g_array_unref);
	unwinder->reads = g_array_new(false, false, sizeof(struct slot));
	unwinder->text = g_string_new(NULL);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	dwfl_end(unwinder->dwfl);
	g_hash_table_unref(unwinder->known);
	g_array_unref(unwinder->reads);
	g_string_free(unwinder->text, true);
	g_free(unwinder);
}
