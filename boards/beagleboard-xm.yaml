description: BeagleBoard-xM (DM3730, Cortex-A8); U-Boot 2024.07 or older
verified_on: documents alone
architecture: arm
core: cortex-a8
uart: ns16550
uart_base: 0x49020000
uart_irq: 74
irq_controller: omap
irq_base: 0x48200000
pmu_irq: 3
timer: omap3
timer_base: 0x49032000
timer_hz: 1625000   # 13 MHz, over U-Boot's prescaler of 8; `pmutui doctor` checks it
timer_irq: 38
setup:
  - {write: 0x48005148, value: 2, mask: 3, for: the EMU clock domain}
