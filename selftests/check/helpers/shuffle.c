// SPDX-License-Identifier: GPL-2.0-only
/*
 * A seeded workload on a few files, and a way to judge what it leaves.
 *
 *	setup
 *	careless SEED STEPS	syncs at random
 *	careful SEED STEPS	syncs what POSIX asks for, after each step
 *	verify			after a whole step, the files are as it left them
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tree_text.h"
#include "util/macros.h"
#include "util/prng.h"

#define UNIT 4096
/* With more steps between two syncs of everything, the states are too many. */
#define MAX_UNSYNCED 4

static const char *const names[] = { "a", "b", "d/c", "d/e" };
static struct prng prng;
static bool careful;

static long must(long result)
{
	if (result < 0)
		err(1, "a call failed");
	return result;
}

static long below(long limit)
{
	return (long)prng_below(&prng, limit);
}

/* Half of all places and lengths are whole units. */
static long amount(long units)
{
	return below(2) ? UNIT * (1 + below(units)) : 1 + below(units * UNIT);
}

static void put(int fd, long offset, long length)
{
	char bytes[2 * UNIT];

	must(pwrite(fd, memset(bytes, 1 + (int)below(255), length), length,
		    offset) == length ?
		     0 :
		     -1);
}

static void sync_path(const char *path)
{
	int fd = (int)must(open(path, O_RDONLY));

	must(fsync(fd));
	close(fd);
}

static void store(int fd, long size)
{
	char *memory = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);

	must(memory == MAP_FAILED ? -1 : 0);
	memory[below(size)] = (char)below(256);
	if (below(2))
		must(msync(memory, size, MS_SYNC));
	munmap(memory, size);
}

static void change_content(const char *name)
{
	int way = (int)below(9);
	int fd = (int)must(open(name,
				O_RDWR | O_CREAT | (way == 0 ? O_TRUNC : 0) |
					(below(4) ? 0 : O_DSYNC),
				0644));
	long size = lseek(fd, 0, SEEK_END), inside = below(size + 1),
	     length = amount(1 + (way == 1));

	if (way <= 2 || !size)
		put(fd, way == 2 ? size + amount(2) : size, length);
	else if (way <= 4)
		put(fd, inside, length);
	else if (way == 5)
		must(ftruncate(fd, below(3) ? inside : size + length));
	else if (way == 6)
		must(fallocate(fd, 0, size, length));
	else if (way == 7)
		must(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			       inside, length));
	else
		store(fd, size);
	if (careful || !below(4))
		must(below(2) ? fsync(fd) : fdatasync(fd));
	close(fd);
}

/* A name may be missing, or taken; then nothing happens. */
static void change_name(const char *name)
{
	const char *other = names[below(ARRAY_SIZE(names))];
	int way = (int)below(6);

	if (way <= 2)
		(void)!rename(name, other);
	else if (way == 3)
		(void)!link(name, other);
	else if (way == 4)
		unlink(name);
	else if (mkdir("d/folder", 0755))
		must(rmdir("d/folder"));
}

static char *describe_files(void)
{
	struct tree tree;
	char *text;

	must(-!!tree_read(&tree, ".", true, GIB));
	text = tree_text(&tree);
	tree_free(&tree);
	return text;
}

static uintmax_t hash_of(char *text)
{
	uintmax_t hash = XXH64(text, strlen(text), 0);

	g_free(text);
	return hash;
}

static void run(long steps)
{
	for (long step = 1; step <= steps; step++) {
		const char *name = names[below(ARRAY_SIZE(names))];

		dprintf(STDOUT_FILENO, "busy\n");
		(below(3) ? change_content : change_name)(name);
		if (careful || !below(6))
			sync_path(".");
		if (careful || !below(6))
			sync_path("d");
		dprintf(STDOUT_FILENO, "%jx\n", hash_of(describe_files()));
		if (!careful && step % MAX_UNSYNCED == 0)
			must(syncfs((int)must(open(".", O_RDONLY))));
	}
}

static void set_up(void)
{
	must(mkdir("d", 0755));
	put((int)must(creat("a", 0644)), 0, 6000);
	put((int)must(creat("d/c", 0644)), 0, UNIT);
}

static char *read_whole(const char *path)
{
	char *text;

	must(g_file_get_contents(path, &text, NULL, NULL) - 1);
	return text;
}

/* The last acknowledgement counts. */
static int judge(void)
{
	g_autofree char *acks = read_whole(getenv("FICKLE_ACKS"));
	g_autofree char *files = describe_files(), *line = NULL;
	size_t count = 0;

	for (const char *at = acks; *at; at++)
		count += *at == '\n';
	fputs(files, stdout);
	line = g_strdup_printf("%jx\n", hash_of(g_strdup(files)));
	return count && count % 2 == 0 && !g_str_has_suffix(acks, line);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "verify"))
		return judge();
	if (!strcmp(mode, "setup")) {
		set_up();
	} else if (argc != 4) {
		errx(2, "see the source for the arguments");
	} else {
		careful = !strcmp(mode, "careful");
		prng.state = strtoull(argv[2], NULL, 10);
		run(strtol(argv[3], NULL, 10));
	}
	return 0;
}
