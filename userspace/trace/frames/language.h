/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The native stack of an interpreter is the same for every line that it runs. So
 * a native stack ends where a language's runtime begins, and the language's row
 * of a table goes on from there, with the frames that the runtime keeps.
 */
#ifndef TRACE_FRAMES_LANGUAGE_H
#define TRACE_FRAMES_LANGUAGE_H

#include <elfutils/libdwfl.h>

#include "trace/stack.h"

#define MAX_FRAMES 32 /* that a stack keeps of each language */
#define MAX_DEPTH 256 /* of the frames that are looked at */

/* Tells a helper which calls are traced besides the usual: "reads closes". */
#define TRACED_VARIABLE "FICKLE_TRACED"

/* The first character of a stack's line, unless that is a native frame. */
#define MARK_OWN '@'
#define MARK_HIDDEN '#'
#define MARK_NOTE '!'

/* A stack that is being put together, from the innermost frame outwards. */
struct frames {
	GString *own, *hidden;
	unsigned int nr_own, nr_hidden;
};

struct language {
	/* Patterns: the runtime's file name, and the paths of its libraries. */
	const char *runtime, *libraries;
	/* Or a section that the program has, if the runtime is part of it. */
	const char *section;
	/* What to say if @attach gives NULL. It follows the runtime's name. */
	const char *unknown;

	/* Optional: gives the value that loads a helper, from the @old; or NULL. */
	const char *variable;
	char *(*enter)(pid_t process, const char *old);

	/* Gives the state for one process. After NULL, it is asked again later. */
	void *(*attach)(Dwfl_Module *runtime, pid_t thread);
	void (*detach)(void *state);
	void (*unwind)(void *state, pid_t thread, struct frames *frames);
	/* In place of @unwind, if it has native frames: false if @pc is none of them. */
	bool (*translate)(void *state, pid_t thread, uint64_t pc,
			  struct frames *frames);
};

extern const struct language python_language, node_language, go_language,
	jvm_language;

/* The language whose runtime is at @path, or NULL. @program may be that file. */
const struct language *language_of(const char *path, Dwfl_Module *program);

/* For the rows. */

/* A line of a stack, interned. The runtime's frames are not @own. */
const char *frame_line(const char *function, const char *file, uint64_t line,
		       bool own);
/* Takes a result of frame_line(), or NULL. Returns whether more are wanted. */
bool frames_add(struct frames *frames, const char *line);

/* Whether @text, which may be NULL, matches a pattern of fnmatch(3)'s. */
bool matches(const char *pattern, const char *text);
/* Whether it is the C library, or another that only passes calls on. */
bool is_system_library(const char *path);

/* The address of a symbol that @module exports, or 0. */
uint64_t exported_address(Dwfl_Module *module, const char *name);
/* Where a section of @module has been loaded, or 0. */
uint64_t section_address(Dwfl_Module *module, const char *name);
/* The thread's id as its own process sees it, or 0. */
pid_t inner_thread_id(pid_t thread);

#endif
