"""Every sentence in the source that people may read: `say("...")` in Python, `_("...")` in templates."""

import ast
from pathlib import Path

import jinja2
from jinja2 import nodes

import signoff

PACKAGE = Path(signoff.__file__).parent


class NotALiteral(Exception):
    """A sentence that is put together at run time cannot be found, and so cannot be translated."""


def _in_python(text):
    if "say(" not in text:
        return
    for function in ast.parse(text).body:
        passed_on = {each.arg for each in ast.walk(function) if isinstance(each, ast.arg)} & {"template"}
        for call in ast.walk(function):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id == "say":
                first = call.args[0]
                if isinstance(first, ast.Constant):
                    yield call.lineno, first.value
                elif ast.unparse(first) not in passed_on:  # As the templates' own `_` does.
                    yield call.lineno, None


def _in_template(text):
    for call in jinja2.Environment().parse(text).find_all(nodes.Call):
        if isinstance(call.node, nodes.Name) and call.node.name == "_":
            yield call.lineno, call.args[0].value if isinstance(call.args[0], nodes.Const) else None


def sentences(folder=PACKAGE):
    """Each, in the order of the source, with the files that hold it."""
    found = {}
    for path in sorted(folder.rglob("*")):
        if read := {".py": _in_python, ".html": _in_template}.get(path.suffix):
            name = path.relative_to(folder).as_posix()
            for line, sentence in sorted(read(path.read_text("utf-8")), key=lambda each: each[0]):
                if sentence is None:
                    raise NotALiteral(f"{name}:{line}: give one literal sentence, and pass what varies as values.")
                if name not in found.setdefault(sentence, []):
                    found[sentence].append(name)
    return found
