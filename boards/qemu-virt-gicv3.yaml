extends: qemu-virt-a53
description: QEMU virt with a Cortex-A53, GICv3 and Debian's U-Boot
qemu_machine: virt,gic-version=3
irq_controller: gicv3
gic_redistributor: 0x080a0000
