"""The tools that this process has."""

from collections.abc import Callable, Iterator

from signoff.model import sequence_tool
from signoff.model.errors import invalid_tool
from signoff.model.records import ActionRow
from signoff.tools.tool import UNDO_SUFFIX, Tool


def check_name(name: str) -> None:
    if name.endswith(UNDO_SUFFIX):
        raise invalid_tool(f"Names that end in {UNDO_SUFFIX} are kept for compensations.")
    if name.casefold().startswith("signoff.policy"):
        raise invalid_tool(f"The name {name} is kept for changes of the policy.")


class Registry:
    def __init__(self) -> None:
        self._tools: dict[str, Tool] = {}
        #: The gate's own tools, which no agent can call. Each is built when it is first needed.
        self.built_in: dict[str, Callable[[], Tool]] = {}
        #: How many of the names the database is known to have.
        self.remembered = 0
        #: Whether the program has asked for the tool through which a model proposes a sequence.
        self.offers_sequences = False

    def add(self, tool: Tool) -> None:
        check_name(tool.name)
        if self._tools.setdefault(tool.name, tool) is not tool:
            raise invalid_tool(f"There is a tool named {tool.name} already. Give this one name=.")

    def __iter__(self) -> Iterator[Tool]:
        """The tools that an agent may call."""
        return iter(list(self._tools.values()))

    @property
    def has_sequence_tool(self) -> bool:
        return self.offers_sequences and sequence_tool.NAME not in self._tools

    def callable(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def named(self, name: str) -> Tool | None:
        """Any tool, a compensation included."""
        if name in self.built_in:
            return self.built_in[name]()
        tool = self._tools.get(name.removesuffix(UNDO_SUFFIX))
        return tool.hooks.undo if tool and tool.name != name else tool

    def names(self) -> list[str]:
        return [each.name for tool in self for each in (tool, tool.hooks.undo) if each]

    def any_version(self, action: ActionRow, hosted: Tool | None = None) -> Tool | None:
        """`hosted` is a tool that a host has declared. It and an own tool of the same name never share an action."""
        tool = hosted or self.named(action.tool)
        return tool if tool and (tool.name, tool.spec.hosted is None) == (action.tool, action.hosted is None) else None

    def of(self, action: ActionRow, hosted: Tool | None = None) -> Tool | None:
        """The tool at the version that the action was planned for."""
        tool = self.any_version(action, hosted)
        return tool if tool and tool.version == action.tool_version else None
