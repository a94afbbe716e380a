boards:
  virt:
    profile: qemu-virt-a53
  bench:
    profile: board.yaml
    console: /dev/ttyUSB0
    baud: 921600
    pmu_irq: 0x30
    power_on: pdu on 3
    power_off: pdu off 3
    netconsole: netconsole://192.0.2.7:6666?listen=6666
    tftp_folder: /srv/tftp
  far:
    profile: board.yaml
    console: ssh://lab@rack.example/dev/ttyUSB1
