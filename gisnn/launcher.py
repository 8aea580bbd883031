"""The `gisnn` command. The app's packages are beside this one in a clone, and inside it in a wheel."""

import sys
from importlib import import_module
from pathlib import Path


def main() -> None:
    package = Path(__file__).parent
    sys.path.insert(0, str(package / "_app" if (package / "_app").is_dir() else package.parent))
    import_module("cli").start()
