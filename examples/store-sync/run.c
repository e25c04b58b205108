// SPDX-License-Identifier: GPL-2.0-only
/* A store that saves by write and rename, and syncs the file and the folder. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void save(int folder, int version)
{
	int fd = open("store.new", O_WRONLY | O_CREAT | O_TRUNC, 0644);
	char text[] = "version ?\n";

	text[8] = (char)('0' + version);
	if (fd < 0 || write(fd, text, sizeof(text) - 1) != sizeof(text) - 1)
		err(1, "store.new");
	if (fsync(fd))
		err(1, "store.new");
	if (close(fd) || rename("store.new", "store"))
		err(1, "store");
	if (fsync(folder))
		err(1, "the folder");
}

int main(void)
{
	int folder = open(".", O_RDONLY);

	for (int version = 1; version <= 2; version++) {
		save(folder, version);
		printf("saved %d\n", version);
		fflush(stdout);
	}
	return 0;
}
