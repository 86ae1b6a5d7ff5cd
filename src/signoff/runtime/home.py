"""The folder in which Signoff keeps the database of the user's coding agents."""

import os
from pathlib import Path

import platformdirs


def folder() -> Path:
    return Path(os.environ.get("SIGNOFF_HOME") or platformdirs.user_data_dir("signoff")).absolute()


def database() -> Path:
    return folder() / "signoff.db"
