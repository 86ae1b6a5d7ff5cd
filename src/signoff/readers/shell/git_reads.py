"""git's reading commands. One is harmless if it starts no configured program and shows no credential."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from signoff.readers.shell import options, repository, runs
from signoff.readers.shell.call import Call
from signoff.readers.shell.options import Parsed
from signoff.readers.shell.repository import PLAIN_DIFF, Repository, Setting
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import NotKnown, Output, source
from signoff.readers.workspace import Workspace, resolved

_MOST_SUBMODULES = 30
#: Settings that name a program, or make git start one. The second kind matters only where content is shown.
_RUNS = re.compile(
    r"(?s)core\.(fsmonitor|pager|alternaterefscommand)|pager\..*|filter\..*\.(clean|smudge|process)|log\.showsignature"
    r"|hook\..*"
)
_RUNS_ON_CONTENT = re.compile(
    r"(?s)diff\.(external|submodule|.*\.(textconv|command))|remote\..*\.promisor|log\.diffmerges|submodule\.recurse"
)
_USUAL_VALUE = re.compile(
    r"|false|log|short|cat|more|less( -[-+]?[FRSXKMix\d]+)*|delta"
    r"|git-lfs (filter-process|(clean|smudge)( --skip)? -- %f)"
)
_CHECKS_SIGNATURES = re.compile(r"%[-+ ]?G|%\(\*?signature")
_SECRET_KEY = re.compile(r"(?i)pass|token|secret|extraheader|cookie|auth\b|key$|@")
_SECRET_VALUE = re.compile(r"(?i)://(?!git@)[^/\s]*@|://\S*\?|(pass|token|secret|key)\w*[=: ]|bearer |^!")
_PATCH = ("-p", "-u", "--patch", "-U", "--unified", "--word-diff", "--color-words", "--check", "-W", "--cc", "-c")
_SUMMARY = (
    "--stat",
    "--numstat",
    "--shortstat",
    "--name-only",
    "--name-status",
    "--summary",
    "--raw",
    "-s",
    "--no-patch",
)
_LAYOUT = ("--format", "--pretty", "--oneline", "--graph", "--quiet", "--exit-code", "--relative", "--color", "-z")


def _agent_may_write(workspace: Workspace, path: Path) -> bool:
    return workspace.holds(path) and not workspace.is_steering(path)


def _included(setting: Setting) -> Path | None:
    if not re.fullmatch(r"(?s)include(if\..*)?\.path", setting.key) or not setting.origin:
        return None
    return resolved(setting.origin.parent / os.path.expanduser(setting.value))  # noqa: PTH111


def _check_settings(workspace: Workspace, settings: list[Setting], *, content: bool) -> None:
    for each in settings:
        for path in filter(None, (each.origin, _included(each))):
            if _agent_may_write(workspace, path):
                raise NotKnown(f"git takes settings from {workspace.shown(path)}, which the agent may write")
        may_run = _RUNS.fullmatch(each.key) or (content and _RUNS_ON_CONTENT.fullmatch(each.key))
        is_switch = each.value == "true" and each.key.startswith(("pager.", "core.fsmonitor"))
        is_usual = _USUAL_VALUE.fullmatch(each.value) and (each.value or each.key != "log.showsignature")
        if (may_run and not is_usual and not is_switch) or _CHECKS_SIGNATURES.search(each.value):
            raise NotKnown(f"git's setting {each.key} may start a program")


def check(workspace: Workspace, repo: Repository, *, content: bool = False, depth: int = 0) -> None:
    """With a `depth`, the submodules too: git runs itself in each to see whether it has changed."""
    if any(_agent_may_write(workspace, folder / "config") for folder in repo.own):
        raise NotKnown(f"the agent may have written the repository {workspace.shown(repo.own[0])} itself")
    _check_settings(workspace, repo.settings, content=content)
    if depth:
        if (hook := repo.hooks / "post-index-change").exists() or _agent_may_write(workspace, hook):
            raise NotKnown(f"git may run the hook {workspace.shown(hook)}")
        entries = repo.names("ls-files", "--stage", "--full-name", "-z", "--", ":/") if repo.top != repo.own[0] else []
        folders = [repo.top / each.partition("\t")[2] for each in entries if each.startswith("160000")]
        folders = [each for each in folders if os.path.lexists(each / ".git")]
        if len(folders) > _MOST_SUBMODULES or (folders and depth > 3):
            raise NotKnown("it has too many submodules to check")
        for inner in filter(None, map(Repository.at, folders)):
            check(workspace, inner, depth=depth + 1)


def _checked(call: Call, *, content: bool = False) -> Repository | None:
    if any(_CHECKS_SIGNATURES.search(source(word)) for word in call.args):
        raise NotKnown("it starts a program to check signatures")
    if any(re.search(r"%\(\*?raw", options.known(word)) for word in call.args):
        raise NotKnown("it may show any file that a tag names")
    here = call.real_path(".")
    folder = next(each for each in (here, *here.parents) if each.is_dir())
    if (repo := Repository.at(folder)) is not None:
        if content and folder != here:
            raise NotKnown("the folder in which it runs does not exist yet")
        reads_files = call.name in ("git status", "git diff", "git describe", "git ls-files")
        check(call.workspace, repo, content=content, depth=int(reads_files))
    return repo


def _shows(call: Call, paths: Iterable[Path]) -> None:
    """An old version of a file is judged by its name alone."""
    workspace = call.workspace
    for path in dict.fromkeys(paths):
        if workspace.is_credential(path) or workspace.is_protected(path) or path.suffix == ".pem":
            says = f"Show {workspace.shown(path)} from git, which may hold credentials"
            call.notes.reveals(says)
            return


def plain(call: Call, program: Program) -> None:
    """Shows names, commits and counts, and nothing that is in a file."""
    parsed = options.parse(program, call.args)
    if parsed.operands and program.operands == ("none",):
        raise NotKnown(f"what it does with {source(parsed.operands[0])} is not known")
    if any(source(word).startswith("-") for word in parsed.operands):  # `git stash list` drops the `--` before it.
        raise NotKnown("a word after `--` may still be an option")
    _checked(call)


def answers(call: Call, program: Program) -> Output | None:
    """rev-parse and merge-base, whose answer may go on to another command: `git diff $(git merge-base main HEAD)`."""
    plain(call, program)
    words = list(map(source, call.args))
    is_base = call.name == "git merge-base" and len(words) == 2 and not any(word.startswith("-") for word in words)
    if (is_base or words == ["--show-toplevel"]) and not runs.earlier(call) and call.path(".").is_dir():
        repo = Repository.at(call.path("."))
        if repo and not (ran := repo.run(call.name.split()[1], *words)).returncode:
            return Output(os.fsdecode(ran.stdout))
    return None


def ls_files(call: Call, program: Program) -> Output | None:
    """Its names may go on to another program, as in `git ls-files | xargs wc -l`."""
    parsed, repo = options.parse(program, call.args), _checked(call)
    if any(name != "-z" for name, _ in parsed.options) or not call.path(".").is_dir():
        return None

    def names() -> list[str] | None:
        found = repo.names("ls-files", "-z", "--", *map(source, parsed.operands)) if repo else []
        # git prints any other name in quotes, with escapes.
        return found if all(re.fullmatch(r"[ !#-\[\]-~]+", name) for name in found) else None

    return Output(names=names)


def split(program: Program, call: Call) -> tuple[Parsed, list[str], list[str]]:
    """The options, the operands before `--`, and the paths after it."""
    parsed, words = options.parse(program, call.args), list(call.args)
    operands = list(map(options.known, parsed.operands))
    at = len(operands)
    if "--" in words:
        at = len(options.parse(program, words[: words.index("--")]).operands)
    return parsed, operands[:at], operands[at:]


def _revisions(call: Call, repo: Repository, names: list[str], *, by_path: bool) -> list[str]:
    """Those that are not files, as `HEAD:a.txt` is. A file or a tree named by its hash could be any."""
    for name in (name for name in names if ":" in name):
        if not by_path or not (found := re.fullmatch(r"(?::\d|[^:{}]*):((?!/)[^:]*)", name)):
            raise NotKnown(f"which file {name} names is not known")
        _shows(call, (Path(os.path.normpath(folder / found[1])) for folder in (repo.top, repo.folder)))
    others = [name for name in names if ":" not in name]
    ends = [re.sub(r"^\^|\^[!@-]\d*$", "", end) for name in others for end in re.split(r"\.{2,3}", name)]
    if ends and any(kind in ("blob", "tree") for kind, _ in repo.objects([f"{end}^{{}}" for end in ends])):
        raise NotKnown("which file it shows is not known")
    return others


def compare(call: Call, program: Program) -> None:
    """diff, log and show. git itself lists the files whose content the command would print."""
    parsed, before, paths = split(program, call)
    command = call.name.split()[1:]
    if command == ["stash", "show"] and ("--" in call.args or parsed.has("-u")):
        raise NotKnown("`git stash show` reads `--` and `-u` in a way of its own")
    by_default = command in (["diff"], ["show"]) and not parsed.has(*_SUMMARY, "--quiet")
    content = by_default or command == ["stash", "show"] or parsed.has(*_PATCH, "-S", "-G")
    repo = _checked(call, content=content)
    if command == ["diff"]:
        files = [call.real_path(name) for name in (*before, *paths)]
        # Where a path lies outside the repository, git compares plain files.
        if not repo or parsed.has("--no-index") or any(repo.top not in (each, *each.parents) for each in files):
            for path in files:
                call.notes.read(path, recursive=True)
            _check_settings(call.workspace, repository.settings(call.path("."), call.path(".")), content=True)
            if not repo or parsed.has("--no-index"):
                return
    if not repo or not (content or command == ["show"]):
        return
    others = _revisions(call, repo, before, by_path=command == ["show"])
    if content and (others or not before):
        chosen = parsed.words(program, without=(*_PATCH, *_SUMMARY, *_LAYOUT))
        chosen += ["--topo-order"] * (parsed.has("--graph") and not parsed.has("--date-order", "--author-date-order"))
        chosen += ["-m"] * parsed.has("--cc", "-c") + ["--format="] * (command != ["diff"])
        rest = [*others, *(["--", *paths] if "--" in call.args else [])]
        names = repo.names(*command, *chosen, "--name-status", *PLAIN_DIFF, *rest)
        _shows(call, (repo.top / name.lstrip("\n") for name in names))


def grep(call: Call, program: Program) -> None:
    parsed, before, paths = split(program, call)
    if not before and not parsed.has("-e"):
        raise NotKnown("its pattern does not come before `--`")
    if repo := _checked(call, content=True):
        pattern = [] if parsed.has("-e") else ["-e", *before[:1]]
        before = before[len(pattern) // 2 :]
        _revisions(call, repo, before, by_path=False)
        chosen = parsed.words(program, without=("-l", "--files-with-matches", "--name-only", "-c", "--count", "-q"))
        rest = [*before, *(["--", *paths] if "--" in call.args else [])]
        names = repo.names("grep", *chosen, *pattern, "-l", "-z", "--no-color", "--no-textconv", *rest, codes=(0, 1))
        _shows(call, (repo.top / each for name in names for each in (name, name.partition(":")[2]) if each))


def blame(call: Call, program: Program) -> None:
    _, before, paths = split(program, call)
    if repo := _checked(call, content=True):
        _shows(call, (Path(os.path.normpath(repo.folder / name)) for name in (*before, *paths)))


def cat_file(call: Call, program: Program) -> None:
    parsed, before, after = split(program, call)
    if (repo := _checked(call, content=True)) and not parsed.has("-t", "-s", "-e"):
        _revisions(call, repo, before + after, by_path=True)


def _settings(call: Call) -> list[Setting]:
    repo = _checked(call)
    return repo.settings if repo else repository.settings(Path("/"), Path("/"))


def _shows_settings(call: Call, settings: Iterable[Setting]) -> None:
    secret = (each for each in settings if _SECRET_KEY.search(each.key) or _SECRET_VALUE.search(each.value))
    if found := next((each for each in secret if each.key != "user.signingkey"), None):
        says = f"Show git's {found.key.partition('.')[0]} settings, which may hold credentials"
        call.notes.reveals(says)


def config(call: Call, program: Program) -> None:
    """Options end at the first operand: `git config a.b --list` sets `a.b`."""
    parsed = options.parse(program, call.args, stop=True)
    words, changes = list(map(options.known, parsed.operands)), parsed.has("--unset", "--add")
    if len(words) == 2 and words[0] == "get":
        del words[0]
    if not changes and (parsed.has("-l", "--list", "--get-regexp") or words == ["list"]):
        _shows_settings(call, _settings(call))
    elif not changes and len(words) == 1 and re.fullmatch(r"(?s)\w.*\..+", words[0]):
        _shows_settings(call, (each for each in _settings(call) if each.key.lower() == words[0].lower()))
    else:
        where = "for every repository" if parsed.has("--global", "--system") else "in this repository"
        runs.note(call, program, f"Change git's settings {where}: {' '.join(words)}")


def remote(call: Call, program: Program) -> None:
    parsed = options.parse(program, call.args)
    if parsed.operands and program.operands == ("none",):
        raise NotKnown(f"what `{call.source}` does is not known")
    settings = _settings(call)
    if call.args:
        _shows_settings(call, (each for each in settings if each.key.startswith(("remote.", "url."))))
