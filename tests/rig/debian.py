"""Debian's packages of other releases and architectures, unpacked into the cache."""

import subprocess
from pathlib import Path

from pmutui import locations

SCRIPTS = Path(__file__).parent.parent.parent / "scripts"


def uboot(release, architecture, package, path):
    folder = locations.cache_folder() / "debian" / f"{release}-{architecture}-{package}"
    subprocess.run([SCRIPTS / "fetch-debian", release, architecture, folder, package], check=True)
    return folder / "usr/lib/u-boot" / path
