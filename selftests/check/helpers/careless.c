// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: careless CASE wrong|right
 * Each case fills "data" with SIZE bytes of 'n', and prints "saved". The wrong one
 * overlooks one way in which that can fail.
 */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "util/macros.h"

#define SIZE 5000

static char new[SIZE];
static bool right;
static int data;

static void must(bool succeeded)
{
	if (!succeeded)
		err(1, "stopped");
}

static void append(void)
{
	ssize_t count = write(data, new, SIZE);

	must(right ? count == SIZE : count > 0);
}

/* In order, which memcpy() need not be. */
static void store_reserved(void)
{
	volatile char *map = mmap(NULL, SIZE, PROT_WRITE, MAP_SHARED, data, 0);

	must(map != MAP_FAILED);
	for (size_t i = 0; i < SIZE; i++)
		map[i] = new[i];
}

static void store(void)
{
	must(!(right ? posix_fallocate(data, 0, SIZE) : ftruncate(data, SIZE)));
	store_reserved();
}

static void write_reserved(void)
{
	must(!(right ? posix_fallocate(data, 0, SIZE) : ftruncate(data, SIZE)));
	(void)!write(data, new, SIZE);
}

static void copy(ssize_t (*some)(int from))
{
	int from = open("source", O_RDONLY);
	ssize_t count;

	while ((count = some(from)) > 0)
		continue;
	must(!right || !count);
}

static ssize_t some_by_range(int from)
{
	return copy_file_range(from, NULL, data, NULL, SIZE, 0);
}

static ssize_t some_by_sendfile(int from)
{
	return sendfile(data, from, NULL, SIZE);
}

static ssize_t some_by_splice(int from)
{
	int ends[2];
	ssize_t count;

	must(!pipe(ends));
	count = splice(from, NULL, ends[1], NULL, SIZE, 0);
	must(count <= 0 ||
	     splice(ends[0], NULL, data, NULL, count, 0) == count);
	return count;
}

static void by_range(void)
{
	copy(some_by_range);
}

static void by_sendfile(void)
{
	copy(some_by_sendfile);
}

static void by_splice(void)
{
	copy(some_by_splice);
}

/* The right one keeps the file open until the last sync. */
static void reopen(void)
{
	must(write(data, new, SIZE) == SIZE);
	must(right || !close(data));
	data = open("data", O_RDONLY);
}

/* A file that is opened after the error was returned does not hear of it. */
static void second_file(void)
{
	int early = open("data", O_RDONLY);

	must(write(data, new, SIZE) == SIZE);
	fsync(data);
	data = right ? early : open("data", O_RDONLY);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "append", append },
		{ "store", store },
		{ "store-reserved", store_reserved },
		{ "write-reserved", write_reserved },
		{ "copy_file_range", by_range },
		{ "sendfile", by_sendfile },
		{ "splice", by_splice },
		{ "reopen", reopen },
		{ "second-file", second_file },
	};

	memset(new, 'n', SIZE);
	data = open("data", O_RDWR);
	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(cases); i++) {
		if (strcmp(argv[1], cases[i].name) != 0)
			continue;
		right = !strcmp(argv[2], "right");
		cases[i].run();
		must(!fsync(data));
		puts("saved");
		return 0;
	}
	errx(2, "usage: careless CASE wrong|right");
}
