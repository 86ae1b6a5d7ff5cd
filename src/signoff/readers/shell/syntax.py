"""Shell text as a small tree. tree-sitter parses it, and whatever bash might read in another way is refused.

tree-sitter is made for editors, so it accepts some text with a tree that is not bash's. Each word and each gap is
therefore checked against the source, and lists and pipelines are regrouped by bash's own precedence.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from tree_sitter import Node

from signoff.readers import budget
from signoff.readers.shell import parsing
from signoff.readers.shell.script import (
    Arithmetic,
    Command,
    Part,
    Pipeline,
    Redirect,
    Script,
    Substitution,
    Text,
    Unreadable,
    Variable,
    Word,
)

MOST_DEPTH = 120

_BARE = re.compile(r"""(?:\\[^\n]|[^\s\\'"`$;&|<>()])+""")
_IN_QUOTES = re.compile(r"""(?:\\.|[^"`$\\]|\$(?![\w{(\[@*#?$!\\=~^+-]))*+""", re.DOTALL)
_IN_HEREDOC = re.compile(
    r"\\[^\n]|[^`$\\]+|\$(?![\w{(\[\\@*#?$!=~^+-])"
    r"|\$(?P<name>[A-Za-z_]\w*+(?!\[|:[A-Za-z&])|[\d@*#?$!](?![\w\[]))|\$\{(?P<braced>\w+)\}"
    r"""|\$\((?P<script>[^()'"\\`#\n]*)\)|(?P<other>.)""",
    re.DOTALL | re.ASCII,
)
_SPACE = re.compile(r"(?:\\\n)*[ \t](?:[ \t]|\\\n)*")
#: `${name}`, alone or with an operator that neither assigns nor evaluates anything.
_EXPANSION = re.compile(
    r"""\$\{(#?)(\w++|[@*#?$])((?::?[-+?]|[#%/^,]|: ?-?\d+(?::-?\d+)?(?=\}))(?:\\[^}\n]|[^$`'"(){}\\])*+)?\}""",
    re.ASCII,
)
#: dash has no `[[`. It takes what follows `&&` or `||` for a command, so that must be a test such as `-f`.
_DOUBLE_BRACKETS = re.compile(r"""\[\[ (?:\$\{?\w|(?:&&|\|\|) -[a-z] |[\w \t"'!=*?.,:/~+}-])* \]\]""")
_EVALUATING_TEST = re.compile(r"-(v|R|t|eq|ne|lt|le|gt|ge)\b|\$\{\w++[^}]|\$\w++:")
#: Sums of numbers and variables. It assigns nothing, and builds no name from a value.
_ARITHMETIC = re.compile(r"\$\(\((?:(?<!\w)\$\w|\w|(?!\+\+|--)[ \t+*/%()-])*\)\)", re.ASCII)
#: To zsh, `$a[...]` has a subscript, which it evaluates, and `$a:h` has a modifier.
_ZSH_SUFFIX = re.compile(rb"\[|:[aAcefFghlpPqQrsStuwWx&]")
_SEPARATORS = ("&&", "||", "|", "|&", "!")
_JOINS_ERRORS = Redirect("2>&", Word("1", (Text("1", True),)))


def parse(text: str, *, is_whole: bool = False) -> Script:
    source, root = parsing.tree(text, is_whole=is_whole)
    budget.spend(5 * root.descendant_count)
    tree = _Tree(source, is_whole=is_whole)
    tree.check(root)
    return tree.script(root.children)


def _closes_early(text: str) -> bool:
    """Whether counting parentheses, with no regard for quotes, would find one that was never opened."""
    return min(accumulate(1 if each == "(" else -1 for each in re.findall(r"[()]", text)), default=0) < 0


class _Tree:
    def __init__(self, source: bytes, *, is_whole: bool) -> None:
        self._source, self._is_whole = source, is_whole

    def _between(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="replace")

    def _after(self, node: Node, size: int = 1) -> bytes:
        return self._source[node.end_byte : node.end_byte + size]

    def _text(self, node: Node) -> str:
        return self._between(node.start_byte, node.end_byte)

    def _require(self, holds: object, node: Node) -> None:
        if not holds:
            raise Unreadable(self._text(node))

    def check(self, root: Node) -> None:
        """Nothing but blanks lies between the tokens, and the tree is not too deep."""
        nodes, end = [(root, 0)], 0
        while nodes:
            node, depth = nodes.pop()
            if depth > MOST_DEPTH:
                raise Unreadable(self._text(root), f"it is nested or chained more than {MOST_DEPTH} deep")
            if node.type == "comment":
                self._require(
                    self._source[max(node.start_byte - 1, 0) : node.start_byte] in b" \t\n;"
                    and not self._between(end, node.start_byte).endswith("\\\n"),
                    node,
                )
            if node.type in ("string", "heredoc_body") or not node.children:
                self._require(re.fullmatch(r"(?:[ \t\n]|\\\n)*", self._between(end, node.start_byte)), root)
                end = node.end_byte
            else:
                nodes += ((child, depth + 1) for child in reversed(node.children))
        self._require(not self._source[end:].strip(b" \t\n"), root)

    # Commands

    def script(self, nodes: list[Node]) -> Script:
        script: Script = []
        first, end = 0, None
        for node in nodes:
            if node.type in (";", "&"):
                for pipeline in script[first:]:
                    pipeline.background = node.type == "&"
                end = None
            elif node.type != "comment":
                self._require(end is None or "\n" in self._between(end, node.start_byte).replace("\\\n", ""), node)
                first, end = len(script), node.end_byte
                script.append(Pipeline(";"))
                for item in self._flat(node):
                    if isinstance(item, Command):
                        is_cut_up = item.source.startswith("[[") and "&&" in item.source and script[-1].after == "||"
                        self._require(not is_cut_up, node)
                        script[-1].commands.append(item)
                    elif item == "|&":
                        script[-1].commands[-1].redirects.append(_JOINS_ERRORS)
                    elif item == "!":
                        self._require(not script[-1].negated and not script[-1].commands, node)
                        script[-1].negated = True
                    elif item in ("&&", "||"):
                        script.append(Pipeline(item))
                self._require(all(pipeline.commands for pipeline in script[first:]), node)
        return script

    def _flat(self, node: Node) -> list[Command | str]:
        if node.type in _SEPARATORS:
            return [node.type]
        if node.type in ("list", "pipeline", "negated_command"):
            return [item for child in node.children if child.type != "comment" for item in self._flat(child)]
        if node.type != "redirected_statement":
            return [self._command(node)]
        body = node.child_by_field_name("body")
        items = self._flat(body) if body else [Command(self._text(node), end=node.start_byte)]
        if not isinstance(last := items[-1], Command):
            raise Unreadable(self._text(node))
        return items + self._pieces(last, [child for child in node.children if child != body])

    def _command(self, node: Node) -> Command:
        command, children = Command(self._text(node), end=node.start_byte), node.children
        match node.type:
            case "command" | "variable_assignments":
                self._require(not self._pieces(command, children), node)
                return command
            case "variable_assignment" | "file_redirect":
                self._pieces(command, [node])
                return command
            case "test_command":
                command = self._test(node)
            case "declaration_command" | "unset_command" if children[0].type in ("export", "unset"):
                command = self._plain(node)
            case "subshell" | "compound_statement" if children[0].type in ("(", "{"):
                self._require(not command.source.startswith("(("), node)
                command.kind = "subshell" if node.type == "subshell" else "group"
                command.bodies = [self.script(children[1:-1])]
            case "if_statement":
                command.kind, command.bodies = "if", self._branches(node)
            case "case_statement":
                command.kind, command.words = "case", [self._word([children[1]])]
                command.bodies = [self._case(item) for item in children[3:-1] if item.type != "comment"]
            case "while_statement":
                command.kind, command.variable = "while", children[0].type
                command.bodies = [self.script(children[1:-1]), self.script(children[-1].children[1:-1])]
            case "for_statement" if children[0].type == "for" and children[2].type == "in":
                command.end = children[2].end_byte
                self._pieces(command, node.children_by_field_name("value"))
                command.kind, command.variable = "for", self._text(children[1])
                command.bodies = [self.script(children[-1].children[1:-1])]
            case _:
                raise Unreadable(command.source, _REFUSED.get(node.type, "this syntax is not understood"))
        command.end = node.end_byte
        return command

    def _branches(self, node: Node) -> list[Script]:
        """Each condition with its branch, and last the `else` branch, which may be empty."""
        clauses = ("elif_clause", "else_clause")
        nodes = [each for child in node.children for each in (child.children if child.type in clauses else [child])]
        marks = [at for at, each in enumerate(nodes) if each.type in ("if", "then", "elif", "else", "fi")]
        bodies = [self.script(nodes[start + 1 : end]) for start, end in pairwise(marks)]
        return bodies if len(bodies) % 2 else [*bodies, []]

    def _plain(self, node: Node) -> Command:
        """`export` and `unset` as ordinary commands. Their words are parsed as those of `true`."""
        name, text = node.children[0].type, self._text(node)
        self._require(text == name or text[len(name)] in " \t", node)
        script = parse(f"true{text[len(name) :]}")
        self._require(len(script) == 1 and len(script[0].commands) == 1 and not script[0].background, node)
        command = script[0].commands[0]
        command.source, command.words[0] = text, Word(name, (Text(name, True),))
        return command

    def _case(self, item: Node) -> Script:
        close = next(index for index, child in enumerate(item.children) if child.type == ")")
        self._require(
            re.fullmatch(
                r"""[\w \t|*?.,:/=\[\]"'-]*""", self._between(item.start_byte, item.children[close].start_byte)
            ),
            item,
        )
        return self.script([child for child in item.children[close + 1 :] if child.type != ";;"])

    def _test(self, node: Node) -> Command:
        """`[` is an ordinary command. `[[` is read only where it can evaluate nothing."""
        text = self._text(node)
        if text.startswith("[["):
            is_paired = text.count("'") % 2 == text.count('"') % 2 == 0
            self._require(_DOUBLE_BRACKETS.fullmatch(text) and is_paired and not _EVALUATING_TEST.search(text), node)
            return Command(text, words=[Word("true", (Text("true", True),))])
        script = parse(f"test{text[1:-1]}") if text.startswith("[ ") and text.endswith(" ]") else []
        self._require(len(script) == 1 and len(script[0].commands) == 1 and not script[0].background, node)
        return script[0].commands[0]

    def _pieces(self, command: Command, nodes: list[Node]) -> list[Command | str]:
        """Add words, assignments and redirections. Returns the commands that follow a here-document on its line."""
        rest: list[Command | str] = []
        for group in self._touching(nodes):
            node, gap = group[0], self._between(command.end, group[0].start_byte)
            is_first = not (command.words or command.assignments or command.redirects)
            self._require(_SPACE.fullmatch(gap) or (not gap and (is_first or node.type.endswith("_redirect"))), node)
            if node.type == "heredoc_redirect":
                rest += self._heredoc(command, node)
            elif node.type.endswith("_redirect"):
                self._redirect(command, node, gap)
            elif node.type == "variable_assignment":
                name, _, *value = node.children
                self._require(name.type == "variable_name" and not command.words, node)
                word = self._word(value) if value and node.children[1].type == "=" else None
                self._require(word or self._text(node) == f"{self._text(name)}=", node)
                command.assignments.append((self._text(name), word or Word("", ())))
            else:
                self._require(command.kind == "simple", node)
                command.words.append(self._word(group))
            command.end = group[-1].end_byte
        return rest

    def _touching(self, nodes: list[Node]) -> list[list[Node]]:
        """Nodes with no gap between them are one word."""
        groups: list[list[Node]] = []
        for node in nodes:
            joins = groups and groups[-1][-1].end_byte == node.start_byte
            if joins and not any(each.type.endswith(("_redirect", "_assignment")) for each in (node, groups[-1][-1])):
                groups[-1].append(node)
            else:
                groups.append([node])
        return groups

    def _redirect(self, command: Command, node: Node, gap: str) -> None:
        at = 2 if node.children[0].type == "file_descriptor" else 1
        operator, groups = "".join(map(self._text, node.children[:at])), self._touching(node.children[at:])
        # Digits that touch the operator are its descriptor to bash, whatever tree-sitter took them for.
        self._require(gap or not command.words or not re.fullmatch(r"\d+|\{\w+\}", command.words[-1].source), node)
        self._require(re.fullmatch(r"\d*(<|>|>>|>\||<&|>&|<<<|[<>]&-)|&>>?", operator), node)
        command.end = node.children[at - 1].end_byte
        if not operator.endswith("-"):
            self._require(groups and "\n" not in self._between(command.end, groups[0][0].start_byte), node)
            command.redirects.append(Redirect(operator, self._word(groups[0])))
            command.end = groups.pop(0)[-1].end_byte
        # To a POSIX shell, the words after `&>` are another command.
        self._require(not (groups and any(each.operator[0] == "&" for each in command.redirects)), node)
        self._pieces(command, [each for group in groups for each in group])

    def _heredoc(self, command: Command, node: Node) -> list[Command | str]:
        operator, start, *others, end = node.children
        beside = [each for each in others if each.type != "heredoc_body"]
        delimiter = re.fullmatch(r"""(['"]?)([\w.-]+)\1""", re.sub(r"^\\(\w+)$", r"'\1'", self._text(start)))
        self._require(delimiter and operator.type in ("<<", "<<-") and end.type == "heredoc_end", node)
        assert delimiter
        line_end = (beside or [start])[-1].end_byte
        first, *lines = self._between(line_end, end.end_byte).split("\n")
        lines = [line.lstrip("\t") for line in lines] if operator.type == "<<-" else lines
        self._require("\n" not in self._between(start.end_byte, line_end) and not first.strip(" \t"), node)
        self._require(lines[-1:] == [delimiter[2]] and delimiter[2] not in lines[:-1], node)
        self._require(self._after(end) in b"\n", node)
        # Inside `$(...)`, bash also ends the body at a line such as `EOF)`.
        self._require(self._is_whole or not any(line.startswith(delimiter[2]) and ")" in line for line in lines), node)
        body = "".join(f"{line}\n" for line in lines[:-1])
        parts = (Text(body, True),) if delimiter[1] else tuple(self._expanding(body))
        command.redirects.append(Redirect("<<", Word(body, parts)))
        command.end = start.end_byte
        cut = next((i for i, each in enumerate(beside) if each.type in ("pipeline", *_SEPARATORS)), len(beside))
        self._require(not self._pieces(command, beside[:cut]), node)
        return [item for each in beside[cut:] for item in self._flat(each)]

    def _expanding(self, body: str) -> Iterator[Part]:
        for found in _IN_HEREDOC.finditer(body):
            budget.spend(1)
            if found["other"]:
                raise Unreadable(body[found.start() :].partition("\n")[0], "a here-document runs or evaluates it")
            if name := found["name"] or found["braced"]:
                yield Variable(name, True)
            elif found["script"] is not None:
                yield Substitution(parse(found["script"]), True)
            else:
                yield Text(re.sub(r"\\([$`\\])", r"\1", found[0]), True)

    # Words

    def _word(self, nodes: list[Node]) -> Word:
        source = self._between(nodes[0].start_byte, nodes[-1].end_byte)
        self._require(
            not source.startswith("#") and all(a.end_byte == b.start_byte for a, b in pairwise(nodes)), nodes[0]
        )
        return Word(source, tuple(part for node in nodes for part in self._parts(node, quoted=False)))

    def _parts(self, node: Node, *, quoted: bool) -> Iterator[Part]:
        text = self._text(node)
        match node.type:
            case "command_name" | "concatenation":
                yield from self._word(node.children).parts
            case "word" | "number" | "brace_expression" | "==" | "=~" | "regex" if _BARE.fullmatch(text):
                for piece in re.findall(r"\\.|[^\\]+", text):
                    yield Text(piece.removeprefix("\\"), piece[0] == "\\")
            case "$" if text == "$$" and not self._after(node).isalnum():
                yield Variable("$", quoted)
            case "$" if text == "$" and self._after(node) in b" \t\n/|)":
                yield Text("$", True)
            case "raw_string":
                yield Text(text[1:-1], True)
            case "ansi_c_string" if re.fullmatch(r"\$'(?:\\[ntr\\]|[^\\'])*'", text):
                escapes = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}
                yield Text(re.sub(r"\\(.)", lambda found: escapes[found[1]], text[2:-1]), True, f"${text[2:-1]}")
            case "string":
                yield from self._string(node)
            case "simple_expansion" if re.fullmatch(r"\$([A-Za-z_]\w*|[\d@*#?$!])", text, re.ASCII):
                self._require(not _ZSH_SUFFIX.match(self._after(node, 2)), node)
                # To zsh, `$12` is one parameter, and `$#a` is the length of `a`.
                self._require(text[1].isalpha() or text[1] == "_" or not self._after(node).isalnum(), node)
                yield Variable(text[1:], quoted)
            case "expansion" if found := _EXPANSION.fullmatch(text):
                yield Variable(found[2], quoted, "length" if found[1] else found[3] or "")
            case "arithmetic_expansion" if _ARITHMETIC.fullmatch(text) and not _closes_early(text[3:-2]):
                yield Arithmetic(tuple(re.findall(r"[A-Za-z_]\w*|(?<=\$)\d+", text)))
            case "command_substitution" if text.startswith("$(") and not text.startswith("$(("):
                # The bash of macOS finds the end by counting parentheses, also those in comments and here-documents.
                is_miscounted = re.search(r"<<|#|\bcase\b", text) and _closes_early(text[2:-1])
                self._require(not is_miscounted or (quoted and not re.search(r"""["$`]""", text[2:])), node)
                yield Substitution(parse(text[2:-1]), quoted)
            case "command_substitution" if re.fullmatch(r"`(?:[^`\\]|\\[^`$\\\"\n])*`", text):
                yield Substitution(parse(text[1:-1]), quoted)
            case "process_substitution":
                yield Substitution(parse(text[2:-1]), True, is_pipe=True)
            case _:
                raise Unreadable(text)

    def _string(self, node: Node) -> Iterator[Part]:
        """tree-sitter leaves line breaks out of a string's content, and gives blanks to the expansion after them."""
        start = node.start_byte + 1
        self._require(self._text(node)[0] == self._text(node)[-1] == '"', node)
        for child in [*(each for each in node.named_children if each.type != "string_content"), None]:
            end = child.start_byte if child else node.end_byte - 1
            literal = self._between(start, end)
            self._require(
                _IN_QUOTES.fullmatch(literal) and not (child and re.sub(r"(?s)\\.", "", literal).endswith("$")), node
            )
            yield Text(re.sub(r'\\([$`"\\])|\\\n', r"\1", literal), True)
            if child:
                yield from self._parts(child, quoted=True)
                start = child.end_byte


_REFUSED = {
    "function_definition": "it defines a function",
    "declaration_command": "it changes the shell's variables for later commands",
}
