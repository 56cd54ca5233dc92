"""What a kit cell runs. Its text is copied into the cell, so it imports nothing of ours."""

import base64
import importlib.util
import io
import sys
import zipfile
from pathlib import Path


def unpack(archive: str, hidden: str, packages: "dict[str, str]") -> None:
    """Write out the files of a base64 zip, and never over one that is there.

    `hidden` is the folder among them that has labkit, if any does. `packages` are what the lab
    imports, each with pip's name for it.
    """
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(archive))) as files:
        for name in files.namelist():
            if not Path(name).exists():
                files.extract(name)
            elif Path(name).is_dir() or Path(name).read_bytes() != files.read(name):
                print(f"Kept your {name}. To get the lab's, rename yours and run this cell again.")
    if hidden:
        sys.path.insert(0, str(Path(hidden).resolve()))
    importlib.invalidate_caches()

    missing = {pip for module, pip in packages.items() if not importlib.util.find_spec(module)}
    if hidden and sys.version_info < (3, 11):
        print("This lab needs Python 3.11 or newer: choose another kernel.")
    elif missing:
        print(f"Run `%pip install {' '.join(sorted(missing))}` in a new cell, then carry on.")
    else:
        print("Ready. Run this cell again after each restart. Hand the notebook in as .ipynb.")
