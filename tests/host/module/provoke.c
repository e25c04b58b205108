// SPDX-License-Identifier: GPL-2.0-only
/* Has a kernel bug on request, to show that the VM and the runner notice. */
#include <linux/module.h>
#include <linux/slab.h>

static bool warn, oops, leak;
module_param(warn, bool, 0);
module_param(oops, bool, 0);
module_param(leak, bool, 0);

static int *nowhere;

/* Not __init: kmemleak cannot name a function whose code has been freed. */
static noinline void provoke_leak(void)
{
	/* Several, since a stale pointer on a stack can hide any one of them. */
	for (int i = 0; i < 32; i++)
		WRITE_ONCE(nowhere, kmalloc(200, GFP_KERNEL));
}

static int __init provoke_init(void)
{
	WARN(warn, "provoked warning\n");
	if (oops)
		WRITE_ONCE(*READ_ONCE(nowhere), 1);
	if (leak)
		provoke_leak();
	return 0;
}
module_init(provoke_init);

MODULE_DESCRIPTION("Provokes kernel bugs for fickle's own tests");
MODULE_LICENSE("GPL");
