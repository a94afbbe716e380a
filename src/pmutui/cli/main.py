"""The entry point: finds the command, runs it, and turns failures into an exit status."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import cast

from pmutui.cli import arguments, status
from pmutui.errors import PmutuiError
from pmutui.text import printable

_MODULES = {"demo": "console", "events": "listings", "boards": "listings", "cflags": "listings"}
_MODULES |= {"export": "report", "replay": "console"}
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def main(argv: Sequence[str] | None = None) -> int:
    if "_ARGCOMPLETE" in os.environ:
        importlib.import_module("pmutui.cli.completion").complete()
    # A terminal that lacks a character must not cost the results.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="replace")
    options = arguments.parse(sys.argv[1:] if argv is None else argv)
    # Importing makes much and frees little, so collecting meanwhile would only delay the start.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    module = importlib.import_module(f"pmutui.cli.{_MODULES.get(options.command, options.command)}")
    try:
        result: int = getattr(module, options.command)(options)
        sys.stdout.flush()
        return result
    except PmutuiError as error:
        print(f"pmutui: {printable(str(error))}", file=sys.stderr)
        return status.of_error(error)
    except KeyboardInterrupt:
        return status.INTERRUPTED
    except BrokenPipeError:
        # Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return status.BROKEN_PIPE
