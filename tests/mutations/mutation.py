"""One check taken out of the source. It is found by its function and its syntax tree, not by its lines."""

import ast
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]


class DoesNotApply(Exception):
    pass


@dataclass(frozen=True)
class Mutation:
    #: Such as "engine.checks.intact": a module of the package, and a function in it.
    where: str
    #: "never" or "always": an `if` whose condition holds `text`. "drop": a plain statement that holds it.
    #: Anything else is an expression, and replaces the one that `text` spells.
    how: str
    text: str
    #: "file::test", from the tests' folder. More than one are separated by blanks.
    caught_by: str

    def __str__(self):
        return f"{self.where}: {self.text} -> {self.how}"

    @property
    def path(self):
        return Path("signoff", *self.where.split(".")[:-1]).with_suffix(".py")

    @property
    def tests(self):
        return [f"tests/{test}" for test in self.caught_by.split()]

    def apply(self, source):
        tree = ast.parse(source)
        return ast.unparse(_Replace(*self.find(tree)).visit(tree))

    def find(self, tree):
        name = self.where.rpartition(".")[2]
        functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        found = [hit for f in functions if f.name == name for node in ast.walk(f) if (hit := self._match(node))]
        if len(found) != 1:
            raise DoesNotApply(f"{self} matches {len(found)} places, not one. Bring it up to date in catalog.py.")
        return found[0]

    def _match(self, node):
        """The node to take out, and what to put in its place."""
        if self.how in ("never", "always"):
            if isinstance(node, ast.If) and self.text in ast.unparse(node.test):
                # The condition still runs, since it may bind a name.
                rest = "and False" if self.how == "never" else "or True"
                return node.test, _expression(f"({ast.unparse(node.test)}) {rest}")
        elif self.how == "drop":
            if isinstance(node, ast.Expr | ast.Raise) and self.text in ast.unparse(node):
                return node, ast.Pass()
        elif type(node) is type(wanted := _expression(self.text)) and ast.dump(node) == ast.dump(wanted):
            return node, _expression(self.how)
        return None


def _expression(text):
    return ast.parse(text, mode="eval").body


class _Replace(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)


def caught_by(file, test, *changes):
    return [Mutation(*change, f"{file}.py::test_{test}") for change in changes]


def engine(file, test, *changes):
    return caught_by(f"engine/{file}", test, *((f"engine.{where}", *rest) for where, *rest in changes))
