extends: qemu-virt-a53
description: A board of the user's own
uart_base: 0x09000000
ram_base: 0x41000000
ram_size: 128M
stop_key: esc-esc
watchdog_feed:
  - {address: 0x020bc002, value: 0x5555, width: 16}
