// SPDX-License-Identifier: GPL-2.0-only
/* Watches the guest's console for the kernel's reports of bugs. */
#include <syslog.h>

#include "util/file.h"
#include "util/text.h"
#include "vm/machine.h"

#define PANIC "Kernel panic"
/* What is kept from before a report: WARN() prints its message first. */
#define CONTEXT 2048

/* How the first line of a report starts. */
static const char *const reports[] = {
	"WARNING: ",
	"BUG: ",
	"BUG ",
	"kernel BUG at",
	"UBSAN: ",
	"Oops",
	"general protection fault",
	"divide error",
	"invalid opcode",
	"INFO: task ",
	"INFO: trying to register non-static key",
	"rcu: INFO: ",
	"watchdog: BUG: ",
	"ODEBUG: ",
	"refcount_t: ",
	"list_add corruption",
	"list_del corruption",
	PANIC,
};

static bool is_report(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(reports); i++)
		if (g_str_has_prefix(text, reports[i]))
			return true;
	return false;
}

static char *line_after(struct console *console, size_t offset)
{
	return strchr(console->kept + offset, '\n') + 1;
}

static void drop(struct console *console, char *from, const char *to)
{
	memmove(from, to, strlen(to) + 1);
	console->kept_size -= to - from;
}

/* When room runs out, the first report and the latest lines stay. */
static void keep(struct console *console, const char *line)
{
	size_t size = strlen(line) + 1;
	char *from = console->kept;

	if (console->kept_size + size > CONSOLE_KEPT) {
		if (console->bug)
			from = line_after(console, CONSOLE_KEPT / 3);
		drop(console, from, line_after(console, CONSOLE_KEPT * 2 / 3));
	}
	sprintf(console->kept + console->kept_size, "%s\n", line);
	console->kept_size += size;
}

/* "<priority>[time][caller] text" */
static void take_line(struct console *console, char *line)
{
	bool from_kernel = false;
	const char *text;
	char *end;

	if (*line == '<') {
		from_kernel = strtoul(line + 1, &end, 10) < LOG_USER;
		line = end + (*end == '>');
	}
	text = line;
	while (*text == '[' && (end = strchr(text, ']')))
		text = end + 1;
	text += strspn(text, " ");

	if (!strcmp(text, CONSOLE_END)) {
		console->ended = true;
		return;
	}
	if (from_kernel && is_report(text)) {
		if (!console->bug && console->kept_size > CONTEXT)
			drop(console, console->kept,
			     line_after(console, console->kept_size - CONTEXT));
		keep(console, line);
		console->bug = true;
		console->panic |= g_str_has_prefix(text, PANIC);
	} else if (*text) {
		keep(console, line);
	}
}

void console_feed(struct console *console, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (data[i] == '\n') {
			console->line[console->line_size] = '\0';
			console->line_size = 0;
			take_line(console, console->line);
		} else if (data[i] && data[i] != '\r' &&
			   console->line_size < sizeof(console->line) - 1) {
			console->line[console->line_size++] = data[i];
		}
	}
}

void console_print(const struct console *console, int fd)
{
	g_autofree char *text = text_block(console->kept, console->kept_size);

	write_all(fd, text, strlen(text));
}
