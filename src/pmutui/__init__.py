"""A terminal console for the performance counters of live ARM boards.

The stable interfaces are the `pmutui` command and the names in `pmutui.api.__all__`.
"""

__all__: list[str] = []
