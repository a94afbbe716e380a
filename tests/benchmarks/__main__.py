import asyncio
import contextlib
import importlib
import os
import pkgutil
import sys
import tempfile

import benchmarks


async def main():
    known = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name != "__main__"]
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"Unknown: {', '.join(unknown)}. Known: {', '.join(known)}.")
    modules = [importlib.import_module(f"benchmarks.{name}") for name in sys.argv[1:] or known]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CONFIG_HOME"] = folder
        # Users have their bytecode cached.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for module in modules:
            print(module.__doc__)
            async for figure in module.run():
                print(f"  {figure}", flush=True)


asyncio.run(main())
