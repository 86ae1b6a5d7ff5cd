"""git's writing commands: what each would do to the repository as it is now."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from signoff.model.preview import Target
from signoff.model.short_text import counted, first_few, storable
from signoff.readers import file_contents, file_words
from signoff.readers.budget import TooMany
from signoff.readers.file_contents import digest
from signoff.readers.file_words import MOST_TARGETS, SHOWN_BYTES
from signoff.readers.shell import git_reads, options, runs
from signoff.readers.shell.call import Call
from signoff.readers.shell.options import Parsed
from signoff.readers.shell.repository import PLAIN_DIFF, Repository
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import NotKnown
from signoff.readers.workspace import below

_COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
_LOSES_WORK = "It discards work that is in no commit, and git cannot bring that back."
_KEEP_THE_BRANCH = ("git add", "git commit", "git fetch", "git tag")


def _repository(call: Call) -> Repository:
    if (repo := Repository.at(call.path("."))) is None:
        raise NotKnown("there is no repository here yet")
    try:
        git_reads.check(call.workspace, repo)
    except NotKnown as why:
        call.notes.unknown(call.source, str(why))
    return repo


def _unchanged_repository(call: Call) -> Repository:
    """For a card whose facts an earlier part of the line would make wrong."""
    if any(run.program.startswith("git ") and run.program != "git fetch" for run in runs.earlier(call)):
        raise NotKnown("an earlier part of the command changes the repository first")
    return _repository(call)


def _hooks(call: Call, repo: Repository, names: Iterable[str]) -> tuple[str, dict[str, str]]:
    paths = [path for name in names if (path := repo.hooks / name).is_file() and os.access(path, os.X_OK)]
    return f", and run the hook {first_few(path.name for path in paths)}" if paths else "", runs.contents(call, paths)


def _fingerprint(path: Path) -> str:
    return str(path.readlink()) if path.is_symlink() else runs.fingerprint(path)


def _state(repo: Repository, names: Iterable[str]) -> str:
    return digest("\0".join(f"{name} {_fingerprint(repo.top / name)}" for name in sorted(names)))


def _files(call: Call, repo: Repository, names: Iterable[str]) -> str:
    """Credential files come first."""
    names = sorted(names, key=lambda name: (not call.workspace.is_credential(repo.top / name), name))
    return f"{counted(len(names), 'file')} ({first_few(names)})" if names else "no files"


def _credentials(call: Call, repo: Repository, names: Iterable[str]) -> str | None:
    found = [name for name in names if call.workspace.is_credential(repo.top / name)]
    found = [name for name in found if os.path.lexists(repo.top / name) or repo.objects([f":0:{name}"])[0][0] == "blob"]
    return f"It puts {first_few(found)} into git, which may hold credentials." if found else None


def _diffs(call: Call, repo: Repository, after: dict[str, bool]) -> list[Target]:
    """`after` says for each file whether its new content is in the work tree, or else in the index."""
    names = sorted(after)[:MOST_TARGETS]
    blobs = repo.blobs([f"{place}:{name}" for name in names for place in ("HEAD", ":0")], SHOWN_BYTES)
    targets = []
    for name in names:
        path, old, new = repo.top / name, blobs.get(f"HEAD:{name}"), blobs.get(f":0:{name}")
        if after[name]:
            new = file_contents.read(path, SHOWN_BYTES)
        if new is None and os.path.lexists(path):  # It is too large to show, and must not look deleted.
            targets.append(Target("file", call.workspace.shown(path)))
        else:
            targets.append(file_words.diff(call.workspace, path, old, new))
    return targets


def _add_to_new(call: Call, program: Program) -> None:
    """After `git init` on the same line, any file in the folder may be staged."""
    workspace, folder = call.workspace, call.real_path(".")
    try:
        paths = [Path(each.path) for each in below(folder, installed=False) if not each.is_dir(follow_symlinks=False)]
    except TooMany:
        raise NotKnown("there is no repository here yet") from None
    found = [(path, path.lstat()) for path in paths if not workspace.is_protected(path)]
    state = digest(repr([(str(path), status.st_size, status.st_ctime_ns) for path, status in found]))
    names = sorted(paths, key=lambda path: not workspace.is_credential(path))
    says = f"Stage up to {counted(len(paths), 'file')}{f' ({first_few(map(workspace.shown, names))})' * bool(paths)}"
    runs.note(call, program, f"{says} in the new repository", bound={"changes to stage": state})


def add(call: Call, program: Program) -> None:
    if any(run.program == "git init" for run in runs.earlier(call)) and not Repository.at(call.path(".")):
        _add_to_new(call, program)
        return
    repo = _repository(call)
    try:
        parsed, before, paths = git_reads.split(program, call)
        why = None
    except NotKnown as unclear:  # Whatever it might stage is bound.
        parsed, before, paths, why = Parsed(), [], [], str(unclear)
    status = repo.status(
        *before, *paths, untracked=not parsed.has("-u", "--update"), ignored=parsed.has("-f", "--force")
    )
    names = [name for name, state in status.items() if state[1] != " "]
    says = f"Stage {'up to ' * bool(why)}{_files(call, repo, names)}"
    says += ", and what this command changes before" if _changed_earlier(call) else ""
    runs.note(
        call,
        program,
        says,
        why=why,
        danger=_credentials(call, repo, names),
        bound={"changes to stage": _state(repo, names)},
        targets=_diffs(call, repo, dict.fromkeys(names, True)),
        stages=[repo.top / name for name in names],
    )


def _changed_earlier(call: Call) -> bool:
    return bool(call.notes.changes) or any(run.program != "git add" for run in runs.earlier(call))


def commit(call: Call, program: Program) -> None:
    repo = _repository(call)
    try:
        parsed, why = options.parse(program, call.args), None
        paths = list(map(options.known, parsed.operands))
    except NotKnown as unclear:  # Whatever it might commit is bound.
        parsed, paths, why = Parsed([("-a", "")]), [], str(unclear)
    staged = repo.names("diff", "--cached", "--raw", "--no-abbrev", "--no-renames", *PLAIN_DIFF)
    files = {} if paths else dict.fromkeys(staged[1::2], False)
    if paths or parsed.has("-a", "--all"):
        files |= dict.fromkeys(repo.status(*paths), True)
    added = (path for run in runs.earlier(call) for path in run.stages if repo.top in path.parents)
    files |= {str(path.relative_to(repo.top)): True for path in added}
    messages = [call.path(options.known(name)) for name in parsed.values(*program.reads) if name != "-"]
    for path in messages:
        call.notes.read(path)
    branch, what = repo.branch(), "up to " * bool(why) + _files(call, repo, files)
    is_moved = any(run.program in ("git checkout", "git switch") for run in runs.earlier(call))
    where = "the branch that this command switches to" if is_moved else branch or "a detached HEAD"
    says = f"Amend the last commit of {where} with {what}" if parsed.has("--amend") else f"Commit {what} to {where}"
    if _changed_earlier(call):
        says += ", with what this command changes before"
    elif not files:
        says = f"{'Amend the last commit of' if parsed.has('--amend') else 'Commit to'} {where}, with nothing staged"
    skips = parsed.has("-n", "--no-verify")
    hooks, bound = _hooks(call, repo, _COMMIT_HOOKS[1::2] if skips else _COMMIT_HOOKS)
    unstaged = _state(repo, (name for name in files if files[name]))
    state = digest("\0".join([repo.commit("HEAD") or "", unstaged, *staged]))
    bound |= runs.contents(call, messages) | {"changes to commit": state}
    says += hooks + ", skipping the hooks that check it" * skips
    danger, targets = _credentials(call, repo, files), _diffs(call, repo, files)
    runs.note(call, program, says, why=why, danger=danger, bound=bound, targets=targets)


def _commits(authors: list[str]) -> str:
    return f"{counted(len(authors), 'commit')} by {counted(len(set(authors)), 'person', 'people')}"


def push(call: Call, program: Program) -> None:
    parsed, before, more = git_reads.split(program, call)
    earlier = {run.program for run in runs.earlier(call) if run.program.startswith("git ")}
    repo = _repository(call) if earlier <= set(_KEEP_THE_BRANCH) else _unchanged_repository(call)
    branch, words = repo.branch(), [*before, *more]
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    remote, *specs = words or [next(filter(None, map(repo.setting, keys)), "origin")]
    if (url := repo.setting(f"remote.{remote}.pushurl") or repo.setting(f"remote.{remote}.url")) is None:
        raise NotKnown("where it pushes is not a remote of this repository")
    call.notes.hosts += re.findall(r"^(?:\w+://|(?=[^/]*:(?!//)))(?:[^/]*@)?([\w.-]+)", url)
    if repo.setting(f"remote.{remote}.push") or repo.setting(f"remote.{remote}.mirror"):
        return runs.note(
            call, program, runs.as_typed(call), why="settings choose what it pushes", danger=program.danger
        )
    if not specs and not parsed.has("--tags"):
        mode, upstream = repo.setting("push.default"), repo.setting(f"branch.{branch}.merge")
        if not branch or mode == "matching":
            raise NotKnown("which branches it pushes is not known")
        specs = [f"{branch}:{upstream if mode in ('upstream', 'tracking') and upstream else branch}"]
    hooks, bound = _hooks(call, repo, [] if parsed.has("--no-verify") else ["pre-push"])
    bound[f"address of {remote}"] = digest(url)
    if parsed.has("--tags", "--follow-tags"):
        tags = repo.ask("for-each-ref", "refs/tags")
        runs.note(
            call,
            program,
            f"Push tags to {remote}",
            bound=bound | {"tags": digest(tags)},
            danger=runs.entry_danger(call, program),
        )
    for spec in specs:
        says, danger, target = _push_one(repo, parsed, remote, spec, adds="git commit" in earlier)
        evidence = _dropped(repo, target) if danger else {}
        runs.note(
            call,
            program,
            says + hooks,
            danger=program.danger if danger else None,
            bound=bound,
            targets=[target],
            evidence=evidence,
        )
    return None


def _dropped(repo: Repository, branch: Target) -> dict[str, str]:
    if not (branch.before and branch.after):
        return {}
    form = "--format=%<(30,trunc)%an%x00%<(100,trunc)%s"
    found = repo.ask("log", "--no-patch", "-10", form, branch.before, f"^{branch.after}", "--").split("\n")
    lines = [": ".join(map(str.strip, line.split("\0"))) for line in found if line]
    return {f"newest commits dropped from {branch.id}": storable("\n".join(lines))} if lines else {}


def _push_one(repo: Repository, parsed: Parsed, remote: str, spec: str, *, adds: bool) -> tuple[str, bool, Target]:
    ours, colon, theirs = spec.removeprefix("+").partition(":")
    theirs = (theirs if colon else (repo.branch() or ours) if ours in ("HEAD", "@") else ours).removeprefix(
        "refs/heads/"
    )
    deletes = parsed.has("-d", "--delete") or not ours
    new, old = None if deletes else repo.commit(ours), repo.commit(f"refs/remotes/{remote}/{theirs}")
    if not theirs or "*" in spec or not (new or deletes or adds):
        raise NotKnown(f"what {spec} stands for is not known")
    name, is_tag = f"{remote}/{theirs}", repo.commit(f"refs/tags/{theirs.removeprefix('refs/tags/')}") and not old
    target = Target("tag" if is_tag else "branch", name, before=old and old[:12], after=new and new[:12])
    forces = spec.startswith("+") or parsed.has("-f", "--force", "--force-with-lease")
    if deletes:
        return f"Delete the {target.type} {theirs} on {remote}", True, target
    if is_tag:
        return f"{'Overwrite' if forces else 'Push'} the tag {theirs} on {remote}", forces, target
    dropped = repo.authors(old, f"^{new}") if old and new else []
    if forces:
        loss = f"dropping {_commits(dropped)}" if dropped else "dropping any commits that were not yet fetched"
        return f"Overwrite {name}, {loss}{' (as of the last fetch)' * bool(dropped)}", True, target
    count = len(repo.authors(new, *([f"^{old}"] if old else ["--not", f"--remotes={remote}"]))) if new else 0
    what = counted(count, "commit") if not adds else f"the new commit{f' and {count:,} more' * bool(count)}"
    return f"Push {what} to {name if old else f'the new branch {name}'}", False, target


def _discards(call: Call, repo: Repository, names: list[str]) -> str:
    return f"Discard uncommitted changes to {_files(call, repo, names)}" if names else "Discard nothing uncommitted"


def _discard(
    call: Call, program: Program, repo: Repository, names: list[str], says: str, *, loses: bool = True
) -> None:
    for name in names:
        call.notes.touches(repo.top / name, recursive=True)
    may_lose = names or call.notes.changes or runs.earlier(call)
    runs.note(
        call,
        program,
        says,
        danger=_LOSES_WORK if loses and may_lose else None,
        bound={"changes to discard": _state(repo, names)},
        targets=[Target("file", call.workspace.shown(repo.top / name)) for name in names[:MOST_TARGETS]],
    )


def reset(call: Call, program: Program) -> None:
    parsed, before, paths = git_reads.split(program, call)
    repo = _unchanged_repository(call)
    head, to = repo.commit("HEAD"), repo.commit(before[0] if before else "HEAD")
    if not parsed.has("--hard") and (paths or before[1:] or not to or to == head):
        names = paths + before[bool(to) :]
        return runs.note(call, program, f"Unstage {first_few(names) or 'all changes'}, and keep the files as they are")
    if not to or not head:
        raise NotKnown("the commit that it resets to is not known")
    dropped, branch = repo.authors(head, f"^{to}"), repo.branch() or "HEAD"
    says = f"Reset {branch} to {before[0] if before else 'its last commit'}"
    says += f", dropping {_commits(dropped)}" if dropped else ""
    is_lost = parsed.has("--hard") and repo.authors(head, f"^{to}", "--not", "--remotes", "--tags")
    danger = "It drops commits that were never pushed." if is_lost else None
    runs.note(call, program, says, danger=danger, targets=[Target("branch", branch, before=head[:12], after=to[:12])])
    if parsed.has("--hard"):
        theirs = set(repo.names("diff", "--name-only", "--no-renames", *PLAIN_DIFF, head, to))
        names = [name for name, state in repo.status(untracked=bool(theirs)).items() if state != "??" or name in theirs]
        for path in filter(call.workspace.is_protected, (repo.top / name for name in theirs)):
            call.notes.touches(path)
        _discard(call, program, repo, names, _discards(call, repo, names))
    return None


def clean(call: Call, program: Program) -> None:
    parsed, before, paths = git_reads.split(program, call)
    if parsed.has("-n", "--dry-run"):
        return git_reads.plain(call, program)
    repo = _unchanged_repository(call)
    lines = repo.ask("clean", "--dry-run", *parsed.words(program, without=("-q", "--quiet")), "--", *before, *paths)
    found = [repo.folder / line[13:] for line in lines.split("\n") if line.startswith("Would remove ")]
    inside = [
        Path(top, name) for path in found if not path.is_symlink() for top, _, names in os.walk(path) for name in names
    ]
    names = [os.path.relpath(path, repo.top) for path in (*(each for each in found if not each.is_dir()), *inside)]
    says = f"Delete {_files(call, repo, names)} that git {'ignores' if parsed.has('-X') else 'does not track'}"
    return _discard(
        call, program, repo, names, says, loses=not parsed.has("-X") or bool(_credentials(call, repo, names))
    )


def checkout(call: Call, program: Program) -> None:
    """checkout, switch and restore."""
    parsed, before, paths = git_reads.split(program, call)
    if made := parsed.values("-b", "-c", "--create"):
        says = f"Make the branch {options.known(made[-1])}{f' from {before[0]}' if before else ''}, and switch to it"
        return runs.note(call, program, says, danger=runs.entry_danger(call, program))
    try:
        repo = _unchanged_repository(call)
    except NotKnown as why:
        if call.name != "git checkout" or not any(os.path.lexists(call.path(name)) for name in before):
            raise
        return runs.note(call, program, runs.as_typed(call), why=str(why), grant="", danger=program.danger)
    origin = [*map(options.known, parsed.values("-s", "--source"))]
    if call.name != "git restore" and before:
        is_path = "--" not in call.args and not repo.commit(before[0]) and repo.names("ls-files", "-z", "--", before[0])
        if call.name == "git switch" or not is_path:
            origin, before = before[:1], before[1:]
    if not (paths := before + paths):
        runs.note(call, program, f"Switch to {origin[0] if origin else 'the current commit'}")
        if not parsed.has("-f", "--force", "--discard-changes"):
            return None
    elif parsed.has("-S", "--staged") and not parsed.has("-W", "--worktree"):
        return runs.note(call, program, f"Unstage {first_few(paths)}, and keep the files as they are")
    from_index = paths and not origin and not parsed.has("-S", "--staged")
    names = [name for name, state in repo.status(*paths).items() if state[1] != " " or not from_index]
    says = _discards(call, repo, names)
    says = f"Restore {first_few(paths)} from {origin[0]}. {says}" if origin and paths else says
    return _discard(call, program, repo, names, says)


def branch_or_tag(call: Call, program: Program) -> None:
    parsed, before, more = git_reads.split(program, call)
    names, kind = before + more, call.name.split()[1]
    changes = ("-d", "-D", "--delete", "-m", "-M", "-f", "--force", "-u", "--set-upstream-to", "--unset-upstream")
    if not parsed.has(*changes) and (not names or parsed.has("-l", "--list", "--contains", "--merged", "--no-merged")):
        return git_reads.plain(call, program)
    if not parsed.has("-d", "-D", "--delete"):
        is_new = names and not parsed.has(*changes[3 + (kind == "tag") :])
        return runs.note(call, program, f"Make the {kind} {names[0]}" if is_new else runs.as_typed(call))
    if parsed.has("-r", "--remotes"):
        raise NotKnown("it deletes remote-tracking branches")
    repo = _unchanged_repository(call)
    others = [f"--exclude={name}" for name in names]
    for name in names:
        tip = repo.commit(f"refs/{'tags' if kind == 'tag' else 'heads'}/{name}")
        is_forced = tip and kind == "branch" and parsed.has("-D", "-f", "--force")
        lost = repo.authors(str(tip), "--not", *others, "--branches", "--remotes", "--tags") if is_forced else []
        says = f"Delete the {kind} {name}" + (f", dropping {_commits(lost)} that no other branch has" if lost else "")
        targets = [Target(kind, name, before=tip and tip[:12])]
        runs.note(call, program, says, danger=program.danger if lost else None, targets=targets)
    return None
