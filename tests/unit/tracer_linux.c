// SPDX-License-Identifier: GPL-2.0-only
/* The less usual ways to reach and change a file mean what they mean to Linux. */
#include <linux/openat2.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <utime.h>

#include "traced.h"

#define PAGE 4096L

/* Linux 6.9 brought both descriptors of threads and RWF_NOAPPEND. */
static bool is_recent(void)
{
	return syscall(SYS_pidfd_open, gettid(), O_EXCL) >= 0;
}

static char *map(int fd, long pages, int protection)
{
	char *memory = mmap(NULL, pages * PAGE, protection, MAP_SHARED, fd, 0);

	must(memory == MAP_FAILED ? -1 : 0);
	return memory;
}

SEEN(stores_after_mprotect,
     "store of 10 B at 0 to old; msync of old; store of 10 B at 0 to old")
{
	int fd = create("old", 0);
	char *memory = map(fd, 1, PROT_READ);

	close(fd);
	must(mprotect(memory, PAGE, PROT_READ | PROT_WRITE));
	memory[0] = 'x';
	must(msync(memory, PAGE, MS_SYNC));
	memory[0] = '0';
}

SEEN(an_msync_of_nothing_or_of_a_file_open_for_reading_syncs_nothing, "")
{
	must(msync(map(create("old", 0), 1, PROT_WRITE), 0, MS_SYNC));
	must(msync(map(open("old", O_RDONLY), 1, PROT_READ), PAGE, MS_SYNC));
}

SEEN(an_msync_syncs_each_file_in_its_range,
     "create f; msync of old; msync of f")
{
	char *memory = map(create("old", 0), 3, PROT_WRITE);

	must(mprotect(memory + PAGE, PAGE, PROT_READ));
	must((long)mmap(memory + 2 * PAGE, PAGE, PROT_READ,
			MAP_SHARED | MAP_FIXED, create("f", 0), 0));
	must(msync(memory, 3 * PAGE, MS_SYNC));
}

UNSEEN(a_hole_that_is_punched_through_a_mapping, UNSEEN_CHANGE)
{
	must(madvise(map(create("old", 0), 1, PROT_WRITE), PAGE, MADV_REMOVE));
}

SEEN(a_socket_has_a_name_unless_it_is_abstract, "create dir/s")
{
	struct sockaddr_un name = { AF_UNIX, "dir/socket" };
	struct sockaddr_un abstract = { AF_UNIX, "\0socket" };

	must(bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&name,
		  offsetof(struct sockaddr_un, sun_path) + strlen("dir/s")));
	must(bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&abstract,
		  sizeof(abstract)));
}

#ifdef SYS_utimes
SEEN(times, "utime of old; utimes of dir; futimesat of old")
{
	must(syscall(SYS_utime, "old", NULL));
	must(syscall(SYS_utimes, "dir", NULL));
	must(syscall(SYS_futimesat, create("old", 0), NULL, NULL));
}
#endif

SEEN(a_symlink_has_times_of_its_own, "create link; utimensat of link")
{
	must(symlink("old", "link"));
	must(utimensat(AT_FDCWD, "link", NULL, AT_SYMLINK_NOFOLLOW));
}

/* Before Linux 6.6 a tmpfs has only access control lists. */
SEEN(extended_attributes, NULL)
{
	static const struct {
		uint32_t version;
		struct {
			uint16_t tag, rights;
			uint32_t id;
		} entries[3];
	} list = { 2, { { 1, 7, -1 }, { 4, 5, -1 }, { 32, 0, -1 } } };

	must(lsetxattr("dir", "system.posix_acl_default", &list, sizeof(list),
		       0));
	must(mkdir("dir/heir", 0777));
	if (setxattr("old", "user.a b\n", "\0\1", 2, 0) && errno == EOPNOTSUPP)
		return;
	must(fsetxattr(create("old", 0), "user.gone", "", 0, 0));
	must(removexattr("old", "user.gone"));
}

SEEN(output_that_is_spliced_has_its_place,
     "print \"one\"; unlink old; print \"two\"; unlink dir")
{
	int ends[2];

	must(vmsplice(STDOUT_FILENO, &(struct iovec){ "one\n", 4 }, 1, 0));
	must(unlink("old"));
	must(pipe(ends));
	must(write(ends[1], "two\n", 4));
	must(tee(ends[0], STDOUT_FILENO, 4, 0));
	must(rmdir("dir"));
}

SEEN(a_write_may_refuse_to_append, NULL)
{
	if (is_recent())
		must(pwritev2(create("old", O_APPEND),
			      &(struct iovec){ "ab", 2 }, 1, 3, 0x20));
}

SEEN(a_path_may_have_its_own_root, "truncate old to 0 B; create dir/f")
{
	struct open_how how = { .flags = O_WRONLY | O_TRUNC | O_CREAT,
				.resolve = RESOLVE_IN_ROOT };

	must(syscall(SYS_openat2, AT_FDCWD, "/old", &how, sizeof(how)));
	must(syscall(SYS_openat2, open("dir", O_PATH), "../../f", &how,
		     sizeof(how)));
}

SEEN(paths_through_proc,
     "truncate old to 5 B; truncate old to 4 B; truncate old to 0 B; create dir/f; link old to dir/g")
{
	must(dup2(create("old", 0), STDERR_FILENO));
	must(truncate("/proc/thread-self/fd/2", 5));
	must(truncate("//proc/./self/cwd/dir/../old", 4));
	must(open("/dev/stderr", O_WRONLY | O_TRUNC));
	create("/proc/thread-self/cwd/dir/f", 0);
	must(linkat(AT_FDCWD, "/dev/fd/2", AT_FDCWD, "dir/g",
		    AT_SYMLINK_FOLLOW));
}

SEEN(syncfs_counts_through_a_folder_above_and_not_through_proc,
     "syncfs of everything")
{
	must(syncfs(open("/proc", O_RDONLY)));
	must(syncfs(open("..", O_RDONLY)));
}

static void *write_apart(void *fd)
{
	must(unshare(CLONE_FILES));
	must(dup2(create("f", 0), GPOINTER_TO_INT(fd)));
	must(write(GPOINTER_TO_INT(fd), "abc", 3));
	return NULL;
}

TRACED_TEST(a_thread_with_descriptors_of_its_own,
	    is_recent() ? 0 : 1U << UNSEEN_CALL, NULL)
{
	pthread_t thread;

	must(-pthread_create(&thread, NULL, write_apart,
			     GINT_TO_POINTER(create("old", 0))));
	must(-pthread_join(thread, NULL));
}

static void *write_after_the_first_thread(void *first)
{
	must(-pthread_join(*(pthread_t *)first, NULL));
	for (int fd = create("old", 0), i = 0; i < 100; i++)
		must(write(fd, "a", 1));
	_exit(0);
}

TRACED_TEST(a_thread_that_outlives_the_first,
	    is_recent() ? 0 : 1U << UNSEEN_CALL, NULL)
{
	static pthread_t first, second;

	first = pthread_self();
	must(-pthread_create(&second, NULL, write_after_the_first_thread,
			     &first));
	syscall(SYS_exit, 0);
}

TEST_HARNESS_MAIN
