// SPDX-License-Identifier: GPL-2.0-only
/* Finding the kernel's reports in a guest's console. */
#include <string.h>

#include "kselftest_harness.h"
#include "vm/machine.h"

static struct console console;

static void feed(const char *text)
{
	for (; *text; text++)
		console_feed(&console, text, 1);
}

TEST(only_the_kernels_own_reports_are_bugs)
{
	feed("<3>[    1.0] EXT4-fs (sda): I/O error, see WARNING: below\r\n");
	feed("<12>[    1.1] WARNING: from a program\r\n");
	EXPECT_FALSE(console.bug);
	feed("<3>[    1.2][  T12] BUG: KASAN: slab-use-after-free\r\n");
	EXPECT_TRUE(console.bug);
	EXPECT_FALSE(console.panic);
}

TEST(damage_in_any_slab_cache_is_a_bug)
{
	feed("<3>[    1.2] BUG aio_kiocb (Tainted: G O): Poison overwritten\r\n");
	EXPECT_TRUE(console.bug);
}

TEST(flood_keeps_the_first_report_and_the_last)
{
	static const char noise[] = "<3>[    2.0] Buffer I/O error\r\n";

	for (int i = 0; i < 5000; i++)
		feed(noise);
	feed("<4>[    3.0] its message\n<4>[    3.0] WARNING: first\n");
	for (int i = 0; i < 5000; i++)
		feed(noise);
	for (int i = 0; i < 100000; i++)
		feed("x");
	feed("\n<0>[    4.0] Kernel panic - last\n<8>[    4.1] " CONSOLE_END
	     "\n");

	EXPECT_TRUE(console.panic);
	EXPECT_TRUE(console.ended);
	EXPECT_EQ(strlen(console.kept), console.kept_size);
	EXPECT_NE(NULL, strstr(console.kept, "its message"));
	EXPECT_NE(NULL, strstr(console.kept, "WARNING: first"));
	EXPECT_NE(NULL, strstr(console.kept, "panic - last"));
}

TEST_HARNESS_MAIN
