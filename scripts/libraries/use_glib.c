// SPDX-License-Identifier: GPL-2.0-only
#include <glib.h>

int main(int argc, char **argv)
{
	return !g_file_set_contents("data", argv[1], -1, NULL);
}
