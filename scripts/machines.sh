# SPDX-License-Identifier: GPL-2.0-only
# All that differs between the machines that a guest can be. They have Debian's names.
# shellcheck shell=bash disable=SC2034

case $HOSTTYPE in
x86_64) native=amd64 ;;
aarch64) native=arm64 ;;
*) native=$HOSTTYPE ;;
esac

# use_machine NAME
use_machine()
{
	machine=$1
	case $machine in
	amd64)
		gnu_name=x86_64
		kernel_arch=x86
		kernel_image=bzImage
		qemu_package=x86
		# The older "pc" works out its interrupt routes in an ACPI loop, which takes an emulated
		# debug kernel half a minute for each device.
		board=q35,sata=off,smbus=off
		# Level x86-64-v3 and the crypto instructions, where this QEMU has them. Without the
		# flags for a fast "rep movsb", which is slow under emulation. QEMU 7.2 hangs a guest that
		# has xsave without xsaveopt.
		emulated_cpu=Nehalem,level=13,check=off,+smep,+smap,+rdrand,+rdseed,+xsave,+xsaveopt,+avx,+avx2
		emulated_cpu+=,+fma,+f16c,+bmi1,+bmi2,+abm,+movbe,+adx,+aes,+pclmulqdq,+vaes,+sha-ni
		boot_arguments='console=ttyS0 reboot=t no_timer_check 8250.nr_uarts=1 i8042.nokbd i8042.noaux'
		# QEMU computes the crc32 instruction bit by bit, and a table is quicker. The list
		# is the kernel's, since modprobe does not apply its own to what ext4 asks for.
		emulated_arguments=module_blacklist=crc32c_intel
		# After cmpxchg16b, QEMU 7.2 can leave stray bits in the flags. If an interrupt then
		# saves the one for single steps, a sound kernel warns. Programs still have it.
		emulated_arguments+=' clearcpuid=cx16'
		early_console=earlyprintk=serial
		;;
	arm64)
		gnu_name=aarch64
		kernel_arch=arm64
		kernel_image=Image
		qemu_package=arm
		board=virt,gic-version=max
		# Armv8.2 with crypto and atomics. Later ones sign pointers, which is slow to emulate.
		emulated_cpu=neoverse-n1
		boot_arguments=console=ttyAMA0
		emulated_arguments=
		early_console=earlycon=pl011,0x9000000
		;;
	*)
		die "fickle runs on amd64 and arm64, and this is $machine"
		;;
	esac
	qemu=qemu-system-$gnu_name
}

# use_machine_of KERNEL-BUILD-FOLDER
use_machine_of()
{
	if grep -qsx CONFIG_ARM64=y "$1/.config"; then
		use_machine arm64
	elif [ -f "$1/.config" ]; then
		use_machine amd64
	else
		use_machine "$native"
	fi
}
