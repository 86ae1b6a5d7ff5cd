"""Programs that run a script. It is not read, but it is bound to the plan by its content."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from signoff.model.short_text import clip, counted
from signoff.readers import file_contents
from signoff.readers.shell import options, own_gate, runs, suspects
from signoff.readers.shell.call import Call
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import NotKnown, Output, State, Unknown, Value, is_many, source
from signoff.readers.workspace import holds_secret, resolved

_READ_BYTES = 1 << 20
_SHOWN_LENGTH = 8_000
_NOT_READ = "the script that it runs is not read"
_FROM_THE_NETWORK = "It runs code straight from the network, which nobody has seen."
_INLINE = ("-c", "-e", "-E", "--eval", "--print")
_SCRIPT = re.compile(r"\.(\w*sh|py|[cm]?[jt]s|rb|pl|php|lua|tcl|R|jl|go|exs|ps1|sql|java|jar|kts|swift)")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def _text(path: Path) -> str | None:
    content = file_contents.read(resolved(path), _READ_BYTES)
    return None if content is None or b"\0" in content else content.decode(errors="replace")


def _lines(text: str) -> str:
    return counted(len(text.splitlines()), "line")


def downloaded(call: Call) -> str | None:
    return _FROM_THE_NETWORK if {"curl", "wget"} & set(call.notes.programs) else None


def _file(call: Call, name: str, *, is_shell: bool = False, is_runner: bool = False) -> None:
    path = call.real_path(name)
    text, danger, remark = _text(path), None, ""
    written = [each for each in call.notes.changes if each.path == path and each.kind not in ("attributes", "delete")]
    if written:
        text = written[-1].content if written[-1].kind == "write" else None
        danger, remark = downloaded(call) if text is None else None, ", which this command writes"
    elif not os.path.lexists(path):
        danger, remark = downloaded(call), ", which does not exist yet"
    if text and (is_shell or path.suffix == ".sh" or re.match(r"#!.*sh\b", text)):
        own_gate.check_text(call.notes, re.sub(r"(?m)^[ \t]*#.*", "", text))
    call.notes.touches(path)
    kind = "program" if text is None and not remark else "script"
    says = f"Run the {kind} {call.workspace.shown(path)}{f' ({_lines(text)})' if text else ''}{remark}"
    why = _NOT_READ if kind == "script" else runs.NOT_KNOWN
    is_seen = not remark and call.workspace.root in (None, *path.parents) and not is_runner
    grant = (call.name if name == call.name else f"{call.name} {name}") if is_seen else ""
    others = _named_files(call) if is_runner else ()
    bound, evidence = runs.contents(call, (path, *others)), {}
    if text and call.workspace.holds(path) and not (call.workspace.is_credential(path) or holds_secret(text)):
        evidence[f"text of {call.workspace.shown(path)}"] = clip(text.removesuffix("\n"), _SHOWN_LENGTH)
    runs.note(call, None, says, why=why, grant=grant, danger=danger, bound=bound, evidence=evidence)


def _script(call: Call, script: Value | None, *, is_shell: bool = False) -> None:
    """With no script, the program runs what it gets as input."""
    own_gate.check_unclear(call)
    if isinstance(script, str) and script not in ("-", "/dev/stdin"):
        _file(call, script, is_shell=is_shell)
    else:
        if is_shell and call.stdin.text:
            call.notes.unread.append((call.stdin.text, call.state.folder))
        _inline(call, script if isinstance(script, Unknown) else call.stdin.text or Unknown("its input"))


def _inline(call: Call, code: Value) -> None:
    if isinstance(code, str):
        own_gate.check_paths(call.notes, call.state.folder, [code], inside=True)
        runs.note(
            call,
            None,
            f"Run {_lines(code)} of code with {call.name}",
            why="the code that it runs is not read",
            grant="",
        )
    else:
        call.notes.unknown(call.source, "the code that it runs is made as the command runs")
        bound = runs.contents(call, filter(os.path.isfile, call.notes.paths[-20:]))  # It may come from any of these.
        runs.note(call, None, f"Run code from {code.source} with {call.name}", danger=downloaded(call), bound=bound)


def _named_files(call: Call) -> tuple[Path, ...]:
    paths = (call.path(word) for word in call.args[: runs.MOST_WORDS] if isinstance(word, str) and call.state.folder)
    return tuple(resolved(path) for path in paths if os.path.isfile(path))  # noqa: PTH113


def named_scripts(call: Call) -> dict[str, str]:
    """The first file that it names, if that looks like a script."""
    return runs.contents(call, (path for path in _named_files(call)[:1] if _SCRIPT.fullmatch(path.suffix)))


def by_path(call: Call, same_name: Program | None) -> None:
    """`./build.sh`, or an interpreter of the project's own, as in `.venv/bin/python x.py`."""
    is_interpreter = same_name is not None and same_name.code in ("scripts.interpreter", "scripts.shell")
    if is_interpreter and call.args[:1] == ["-m"] and call.args[1:]:
        own_gate.check_call(replace(call, name=source(call.args[1]), args=call.args[2:]))
    _file(call, call.name, is_runner=is_interpreter)


def unclear(call: Call, why: NotKnown) -> None:
    """Which word is the script is not known, so every file that is named is bound."""
    own_gate.check_unclear(call)
    suspects.behind(call)
    files = _named_files(call)
    danger = None if files else downloaded(call)
    runs.note(call, None, runs.as_typed(call), why=str(why), grant="", danger=danger, bound=runs.contents(call, files))


def interpreter(call: Call, program: Program) -> Output | None:
    if list(call.args) in (["--version"], ["-V" if call.name.startswith("python") else "-v"]):
        return None
    try:
        # What follows a module or a piece of code are its own arguments.
        ends = (at + 2 for at, word in enumerate(call.args) if word in ("-m", "-c") and word in program.values)
        end = next(ends, len(call.args))
        parsed = options.parse(program, call.args[:end], stop=True)
    except NotKnown as why:
        unclear(call, why)
        return None
    if modules := parsed.values("-m"):
        _module(call, options.known(modules[0]), [*parsed.operands, *call.args[end:]])
    elif code := parsed.values(*(name for name in (*_INLINE, "-p") if name in program.values)):
        own_gate.check_arguments(call)
        _inline(call, code[0])
    else:
        _script(call, next(iter(parsed.operands), None))
    return None


def _module(call: Call, name: str, args: list[Value]) -> None:
    """`python -m pytest` is the program `pytest`. Python looks in the folder first, so no module is harmless."""
    call.notes.programs.pop()
    known = len(call.notes.acts)
    if name in ("pip", "pytest", "twine") or name.partition(".")[0] == "signoff":
        call.runs([name, *args])
    else:
        call.notes.programs.append(name)
        own_gate.check_paths(call.notes, call.state.folder, map(source, args), inside=True)
    if len(call.notes.acts) == known:
        file = name.replace(".", "/")
        paths = [call.path(file + end) for end in (".py", "/__main__.py") if call.state.folder]
        bound = runs.contents(call, (path for path in paths if os.path.isfile(path)))  # noqa: PTH113
        why = "what this Python module does is not known"
        runs.note(call, None, runs.as_typed(call), why=why, grant=call.notes.programs[-1], bound=bound)


def project_code(call: Call, program: Program) -> None:
    own_gate.check_arguments(call)
    for path in _named_files(call):
        call.notes.read(path)
    why = "it runs the project's own code, which may do anything"
    starts_another = any(re.match(r"--?(exec|toolexec|config)\b", source(word)) for word in call.args)
    bound = named_scripts(call) | runs.contents(call, (call.path(name) for name in program.binds))
    runs.note(call, program, runs.as_typed(call), why=why, grant="" if starts_another else None, bound=bound)


def watch(call: Call, program: Program) -> None:
    """It gives its words to `sh -c`, again and again."""
    changes = len(call.notes.changes)
    call.runs(["sh", "-c", " ".join(map(options.known, options.parse(program, call.args, stop=True).operands))])
    if len(call.notes.changes) > changes:
        raise NotKnown("it changes files again and again")


def shell(call: Call, program: Program) -> Output | None:
    if list(call.args) == ["--version"] and call.name == "bash":
        return None
    try:
        parsed = options.parse(program, call.args, stop=True)
    except NotKnown as why:
        unclear(call, why)
        return None
    first = next(iter(parsed.operands), None)
    if not parsed.has("-c"):
        _script(call, None if parsed.has("-s") else first, is_shell=True)
    elif not isinstance(first, str):
        _inline(call, first or Unknown("its input"))
    else:
        return _shell_text(call, parsed, first)
    return None


def _shell_text(call: Call, parsed: options.Parsed, text: str) -> Output:
    """`sh -c TEXT`. The words after the text are its `$0`, `$1` and so on."""
    is_plain = call.name in ("sh", "bash", "dash") and not parsed.has("-l", "--login", "-i", "-s", "-n", "-o")
    if not is_plain:  # The text is still read, for what the card can say of it.
        call.notes.unknown(call.source, "this shell may run more than the text, or read it in another way")
    if text.startswith("+"):
        raise NotKnown(_NOT_READ)
    if is_plain and call.name != "bash" and _may_differ_from_bash(text):
        call.notes.unknown(call.source, "it may not read this as bash does")
    given = parsed.operands[1:]
    parameters = {} if any(map(is_many, given)) else {str(at): value for at, value in enumerate(given)}
    return call.run_text(text, State(call.state.folder, parameters))


def _may_differ_from_bash(text: str) -> bool:
    """Braces, `$'...'` and `&>` mean other things to a POSIX shell."""
    inside = text.partition("{")[2].rpartition("}")[0]
    return "," in inside or ".." in inside or "$'" in text or "&>" in text


def sourced(call: Call, _: Program) -> None:
    _script(call, next(iter(call.args), None), is_shell=True)


def evaluated(call: Call, _: Program) -> None:
    if unknown := [word for word in call.args if isinstance(word, Unknown)]:
        _inline(call, unknown[0])
    else:
        call.notes.unknown(call.source, "it may change what later commands do")
        call.run_text(" ".join(map(source, call.args)), call.state)


def trap(call: Call, _: Program) -> None:
    call.notes.unknown(call.source, "it runs its text later")
    if call.args[1:] and isinstance(text := call.args[0], str) and not text.startswith("-"):
        call.run_text(text, call.state)


def make(call: Call, program: Program) -> None:
    if list(call.args) == ["--version"]:
        return
    parsed = options.parse(program, call.args)
    folder = call.real_path(str(Path(*map(options.known, parsed.values(*program.folder)))))
    paths = [folder / options.known(name) for name in parsed.values("-f", "--file")]
    found = paths or [path for name in _MAKEFILES if (path := folder / name).is_file()]
    says = runs.as_typed(call)
    if found and (text := _text(found[0])):
        says += f", by {call.workspace.shown(found[0])} ({_lines(text)})"
    bound = runs.contents(call, paths or [folder / name for name in _MAKEFILES])
    sets_variable = any("=" in source(word) for word in parsed.operands)  # As in `CC=...`, which make then runs.
    runs.note(call, program, says, why=_NOT_READ, grant="" if sets_variable else None, bound=bound)


def package_script(call: Call, program: Program) -> None:
    """`npm run build`, `npm test` and their like run what the nearest package.json says."""
    command = call.name.split()[1:]
    words = [*([] if command in ([], ["run"], ["run-script"]) else command), *map(source, call.args)]
    if not command and words[:1] in ([], ["--version"], ["-v"]):
        raise NotKnown("the project may choose the program that answers")
    name = next((word for word in words if not word.startswith("-")), "")
    here = call.real_path(".")
    path = next((path for each in (here, *here.parents) if (path := each / "package.json").is_file()), None)
    says, grant = runs.as_typed(call), ""
    with suppress(ValueError, LookupError, TypeError):
        text = json.loads((path and _text(path)) or "")["scripts"][name]
        own_gate.check_text(call.notes, text)
        if not any(word.startswith("-") for word in words[: words.index("--") if "--" in words else None]):
            says = f"Run the script {name} of package.json: {clip(text, 120)}"
            grant = call.name if command == [name] else f"{call.name} {name}"
    own_gate.check_call(call)
    runs.note(
        call, program, says, why=_NOT_READ, grant=grant, bound=runs.contents(call, [path or here / "package.json"])
    )


def runner(call: Call, program: Program) -> None:
    """`uv run` and `npx` may install packages first, and choose the program among them. So none is harmless."""
    try:
        words = options.parse(program, call.args, stop=True).operands
    except NotKnown as why:
        unclear(call, why)
        return
    acts, known = call.notes.acts, len(call.notes.acts)
    call.runs(["python", *words] if words and source(words[0]).endswith(".py") else words)
    inner = {at: act for at, act in enumerate(acts) if at >= known and isinstance(act, runs.Run)}
    for at, run in inner.items():
        acts[at] = replace(run, grant=run.grant and f"{call.name} {run.grant}")
    if program.says or not inner:
        reason = "it chooses which program a name stands for"
        runs.note(call, program, program.says or runs.as_typed(call), why=reason, grant="")
