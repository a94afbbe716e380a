extends: qemu-virt-a53
description: QEMU virt with a Cortex-A72, GICv2 and Debian's U-Boot
qemu_cpu: cortex-a72
