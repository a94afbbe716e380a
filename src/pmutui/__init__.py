"""A terminal console for the performance counters of live ARM boards.

The stable interface is the `pmutui` command. No Python name is public.
"""

__all__: list[str] = []
