"""Who owns a plan's targets."""

from signoff.model.names import same
from signoff.model.preview import Preview


def belongs_to_others(preview: Preview | None, actor: str) -> bool:
    """Whether a target has an owner who is not the actor."""
    if not (preview and preview.targets):
        return False
    owners = {target.owner for target in preview.targets}
    return any(owner is not None and not same(str(owner), actor) for owner in owners)
