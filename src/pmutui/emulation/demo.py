"""The boards and the program of the demo."""

import dataclasses

from pmutui.config import lab
from pmutui.config.lab import BoardConfig
from pmutui.emulation import qemu
from pmutui.program.sources import Workload

WORKLOAD = Workload("phases", ("0",))
PERIOD = 100_000_000


def boards() -> list[BoardConfig]:
    """Raises LinkError, saying what to install, if they cannot be started."""
    profiles = lab.emulated_profiles()
    chosen = {core: profiles[f"qemu-virt-{core}"] for core in ("a53", "a72", "a15")}
    networked = dataclasses.replace(chosen["a72"], qemu_netconsole=True)
    if networked.architecture and qemu.netconsole_uboot(networked.architecture).is_file():
        chosen["a72"] = networked
    for profile in chosen.values():
        qemu.find_binary(profile)
        qemu.find_uboot(profile)
    return [BoardConfig(name, profile) for name, profile in chosen.items()]
