import pytest

from signoff import Preview


@pytest.fixture
def plan(gate, task):
    """Propose a call whose preview is the one given."""

    def plan(*targets, effects="shared", batch=None, summary="Change things", **facts):
        tool = gate.tool(lambda: None, name="change", effects=effects, batch=batch)
        tool.preview(lambda: Preview(summary, targets=targets, **facts))
        return task.call("change", {})

    return plan
