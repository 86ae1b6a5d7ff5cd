"""The grant that a card offers beside a plain approval: "approve, and allow pytest here"."""

from dataclasses import dataclass
from datetime import timedelta

from signoff.model.phrase import Phrase, say


@dataclass(frozen=True)
class GrantOffer:
    """It is part of the plan, so a vote's hash covers exactly the grant that was shown."""

    programs: list[str]
    #: Where a hosted tool runs. Any other tool has its reader's folder.
    folder: str | None
    #: In seconds.
    lasting: float
    uses: int
    #: The arguments that a later call may change: the command line, its description and its timeout.
    free: list[str]
    #: For a script: the digest of the content that the reader bound.
    script: str | None = None

    @property
    def names(self) -> str:
        return ", ".join(self.programs)

    @property
    def label(self) -> Phrase:
        return say("Approve, and allow {programs} here for this task", programs=self.names)

    @property
    def terms(self) -> Phrase:
        bounds = say(
            "{programs} then runs with nobody asked, with any arguments, in {folder}: "
            "up to {count} more times within {duration}. You can revoke this.",
            programs=self.names,
            folder=self.folder or say("this tool's folder"),
            count=self.uses,
            duration=timedelta(seconds=self.lasting),
        )
        return say("{why} {last}", why=bounds, last=say("A changed script asks again.")) if self.script else bounds
