description: RockPro64 (RK3399), on the Cortex-A53 that U-Boot runs on
verified_on: documents alone
architecture: aarch64
core: cortex-a53
baud: 1500000
uart: ns16550
uart_base: 0xff1a0000
uart_irq: 132
irq_controller: gicv3
gic_distributor: 0xfee00000
gic_redistributor: 0xfef00000
pmu_irq: 23
timer_irq: 27
