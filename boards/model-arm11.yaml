description: A modelled ARM1176, with the PMU's interrupt as an FIQ
verified_on: pmutui's model
architecture: armv6
emulator: model
uart: pl011
uart_base: 0x20201000
uart_irq: 57
irq_controller: bcm2835
irq_base: 0x2000b200
timer: bcm2835
timer_base: 0x20003000
timer_hz: 1000000
timer_irq: 1
pmu_irq: 31
pmu_fiq: true
model:
  core: arm1176
  caches:
    - {level: 1, type: data, size: 16K, ways: 4, line: 32}
    - {level: 1, type: instruction, size: 16K, ways: 4, line: 32}
  ram_base: 0
  timer_hz: 1000000
  devices: {pl011: 0x20201000, bcm2835_controller: 0x2000b200, bcm2835_timer: 0x20003000}
  lines: {pmu: 31, timer: 1, uart: 57}
