"""The boards and the program of the demo."""

import dataclasses

from pmutui.config import lab
from pmutui.config.lab import BoardConfig
from pmutui.config.profiles import Profile
from pmutui.emulation import model, qemu
from pmutui.errors import LinkError
from pmutui.program.sources import Workload

WORKLOAD = Workload("phases", ("0",))
PERIOD = 1_000_003


def _emulated() -> dict[str, Profile]:
    profiles = lab.emulated_profiles()
    chosen = {core: profiles[f"qemu-virt-{core}"] for core in ("a53", "a72", "a15")}
    networked = dataclasses.replace(chosen["a72"], qemu_netconsole=True)
    if networked.architecture and qemu.netconsole_uboot(networked.architecture).is_file():
        chosen["a72"] = networked
    for profile in chosen.values():
        qemu.find_binary(profile)
        qemu.find_uboot(profile)
    return chosen


def choose() -> tuple[list[BoardConfig], str]:
    """The boards, and what is left out and why. Raises LinkError if none can be started."""
    profiles, chosen, lacks = lab.emulated_profiles(), {}, []
    try:
        model.find_unicorn()
        chosen["model"] = profiles["model-a53"]
    except LinkError as error:
        lacks.append(f"The demo has no modelled board. {error}")
    try:
        chosen |= _emulated()
    except LinkError as error:
        if lacks:
            raise LinkError(f"{error} {lacks[0]}") from None
        lacks.append(f"The demo runs modelled boards alone. {error}")
        chosen = {core: profiles[f"model-{core}"] for core in ("a53", "panda", "arm11")}
    return [BoardConfig(name, profile) for name, profile in chosen.items()], "".join(lacks)


def boards() -> list[BoardConfig]:
    return choose()[0]
