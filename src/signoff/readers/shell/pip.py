"""pip tries to import modules that are absent, such as `msvcrt`. An editable install lets the project supply one."""

import os
import shutil
from pathlib import Path

from signoff.readers.shell.call import Call
from signoff.readers.shell.values import NotKnown
from signoff.readers.workspace import resolved


def check_imports(call: Call) -> None:
    workspace = call.workspace
    if workspace.root is None:
        return
    given = os.environ.get("PYTHONPATH")
    folders = [call.path(each or ".") for each in given.split(os.pathsep)] if given else []
    program = Path(shutil.which(call.name.split()[0]) or "/usr/bin/pip")
    for prefix in (program.parent.parent, workspace.home / ".local", workspace.root / ".venv", workspace.root / "venv"):
        for file in filter(Path.is_file, prefix.glob("lib/python*/*-packages/*.pth")):
            lines = file.read_text("utf-8", "replace").replace("\0", "").splitlines()
            folders += (file.parent / line.strip() for line in lines if line.startswith(("/", ".")))
    for folder in map(resolved, folders):
        if workspace.holds(module := folder / "module.py") and not workspace.is_steering(module):
            where = "the workspace" if folder == workspace.root else workspace.shown(folder)
            raise NotKnown(f"it may import code from {where}, which the agent may write")
