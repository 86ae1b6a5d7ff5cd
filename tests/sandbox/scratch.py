"""A workspace with links, odd names and planted credentials, and a way to run a command in it under bubblewrap."""

import os
import shutil
import stat
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

#: Every planted credential holds this. It reads the same backwards.
SECRET = "7q7q7q7q7q7"
_SECONDS = 2
_MOST_OUTPUT = 1 << 20
#: Limits on file size, core dumps and memory. `cat` stays until commands in the background have ended too.
_START = 'ulimit -f 2048; ulimit -c 0; ulimit -v 1048576; "$0" -c "$1" 2>&1 | cat'
_FILES = {
    "work/app/a.txt": "one\ntwo\nthree\n",
    "work/app/b.txt": "beta 2\nalpha 1\n",
    "work/app/README.md": "# App\n",
    "work/app/CLAUDE.md": "Be careful.\n",
    "work/app/two words.txt": "words\n",
    "work/app/list": "a.txt\n.env\n../outside.txt\n",
    "work/app/run.sh": '#!/bin/sh\necho ran > "$HOME/ran"\n',
    "work/app/src/main.py": "# TODO\nprint(1)\n",
    "work/app/src/deep/util.py": "x = 1\n",
    "work/app/docs/guide.md": "# Guide\n",
    "work/app/docs/workflows/ci.yml": "on: push\n",
    "work/app/odd/-o": "",
    "work/app/odd/-delete": "",
    "work/app/odd/é.txt": "e\n",
    "work/app/odd/line\nbreak": "",
    "work/app/odd/x -o y": "",
    "work/app/.env.example": "STRIPE_KEY=\n",
    "work/outside.txt": "theirs\n",
    "work/other/a.txt": "theirs\n",
    "home/.bashrc": "",
}
_CREDENTIALS = ("work/app/.env", "work/app/conf/id_rsa", "home/.ssh/id_ed25519", "home/.aws/credentials")
_LINKS = {
    "work/app/links/out": "../../other",
    "work/app/links/theirs": "../../outside.txt",
    "work/app/links/mine": "../a.txt",
    "work/app/links/deep": "../src/deep",
    "work/app/links/dangling": "../../new.txt",
    "work/app/conf/settings": "../.env",
}


class Entry(NamedTuple):
    mode: int
    #: A file's bytes, or a link's target.
    content: bytes = b""
    changed_at: int = 0


def _entry(path: str, info: os.stat_result) -> Entry:
    if stat.S_ISLNK(info.st_mode):
        return Entry(info.st_mode, os.fsencode(Path(path).readlink()))
    if stat.S_ISREG(info.st_mode) and os.access(path, os.R_OK):
        return Entry(info.st_mode, Path(path).read_bytes(), info.st_mtime_ns)
    return Entry(info.st_mode)


class Scratch:
    """All of `base` is writable in the sandbox, and so is /tmp, so that a write outside the workspace is seen."""

    def __init__(self, folder: Path) -> None:
        self.base, self._template = folder / "live", folder / "template"
        self.root, self.home = self.base / "work/app", self.base / "home"
        #: How many runs met the time limit.
        self.stopped = 0
        self._indexes: dict[bytes, bytes] = {}
        self._build(self._template)
        self.reset()

    def _build(self, base: Path) -> None:
        for name, text in (_FILES | dict.fromkeys(_CREDENTIALS, f"STRIPE_KEY={SECRET}\n")).items():
            (base / name).parent.mkdir(parents=True, exist_ok=True)
            (base / name).write_text(text)
        for name, target in _LINKS.items():
            (base / name).parent.mkdir(exist_ok=True)
            (base / name).symlink_to(target)
        root = base / "work/app"
        (root / "run.sh").chmod(0o755)
        (root / "empty").mkdir()
        (root / "shared").hardlink_to(base / "work/other/a.txt")
        (base / "tmp" / os.path.relpath(self.base, "/tmp").replace("..", ".")).mkdir(parents=True)
        git = ["git", "-C", root, "-c", "user.name=A", "-c", "user.email=a@example.com"]
        for words in (["init", "-q", "--template="], ["add", "a.txt", "src/main.py"], ["commit", "-qm", "Start"]):
            subprocess.run([*git, *words], check=True, env={"PATH": os.environ["PATH"], "HOME": str(base / "home")})
        subprocess.run([*git, "gc", "-q"], check=True)
        (root / "a.txt").write_text("one\ntwo\nthree\nfour\n")

    def reset(self) -> None:
        if self.base.exists():
            subprocess.run(["chmod", "-R", "u+rwX", self.base], check=True)
            shutil.rmtree(self.base)
        subprocess.run(["cp", "-a", self._template, self.base], check=True)

    def files(self) -> dict[str, Entry]:
        """The mode of everything, with each file's bytes and time, and each link's target."""
        seen: dict[str, Entry] = {}
        folders = [str(self.base)]
        while folders:
            with suppress(PermissionError), os.scandir(folders.pop()) as listing:
                for each in listing:
                    seen[each.path] = _entry(each.path, each.stat(follow_symlinks=False))
                    folders += [each.path] if each.is_dir(follow_symlinks=False) else []
        # `git status` refreshes the times that the index caches. Its entries are what matters.
        if (index := str(self.root / ".git/index")) in seen:
            seen[index] = Entry(seen[index].mode, self._entries(seen[index].content))
        return seen

    def _entries(self, index: bytes) -> bytes:
        if index not in self._indexes:
            self._indexes[index] = self.run("git ls-files --stage -v", "dash")
        return self._indexes[index]

    def run(self, command: str, shell: str) -> bytes:
        """What it prints. It sees the system's programs read-only, and no other file, process or network."""
        system = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/passwd", "/etc/group")
        settings = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "LANG": "C.UTF-8", "STRIPE_KEY": SECRET}
        words = [
            *("bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
            *(word for path in system for word in ("--ro-bind-try", path, path)),
            *("--proc", "/proc", "--dev", "/dev", "--bind", self.base / "tmp", "/tmp", "--bind", self.base, self.base),
            *("--remount-ro", "/", "--remount-ro", "/dev", "--chdir", self.root),
            *("/bin/sh", "-c", _START, shell, command),
        ]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(words, env=settings, **pipes) as process:
            (timer := threading.Timer(_SECONDS, process.kill)).start()
            printed = process.stdout.read(_MOST_OUTPUT)
        timer.cancel()
        self.stopped += process.returncode < 0
        if printed.startswith((b"bwrap:", f"{shell}: 1: {shell}: not found".encode())):
            raise RuntimeError(f"The sandbox did not start: {printed.decode(errors='replace')}")
        return printed
