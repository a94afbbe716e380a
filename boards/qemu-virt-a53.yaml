description: QEMU virt with a Cortex-A53, GICv2 and Debian's U-Boot
verified_on: QEMU
architecture: aarch64
emulator: qemu
qemu_machine: virt,gic-version=2
qemu_cpu: cortex-a53
uart: pl011
uart_base: 0x09000000
uart_irq: 33
gic_distributor: 0x08000000
gic_cpu: 0x08010000
pmu_irq: 23
timer_irq: 27
