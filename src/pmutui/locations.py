"""Where shipped data, caches and the user's settings live."""

from pathlib import Path

import platformdirs


def shipped(folder: str) -> Path:
    """`boards` or `firmware`: inside the package in a wheel, beside `src` in a checkout."""
    package = Path(__file__).parent
    in_wheel = package / folder
    return in_wheel if in_wheel.is_dir() else package.parent.parent / folder


def cache_folder() -> Path:
    return platformdirs.user_cache_path("pmutui")


def config_folder() -> Path:
    return platformdirs.user_config_path("pmutui")


def state_folder() -> Path:
    return platformdirs.user_state_path("pmutui")
