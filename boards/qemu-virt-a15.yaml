extends: qemu-virt-a53
description: QEMU virt with a 32-bit Cortex-A15, GICv2 and Debian's U-Boot
architecture: arm
qemu_machine: virt,highmem=off
qemu_cpu: cortex-a15
