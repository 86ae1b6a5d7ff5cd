"""The value of a `datetime-local` control, which has no time zone of its own."""

from datetime import datetime, tzinfo

from signoff.model.form import FORMATS

UNREADABLE = FORMATS["date-time"][2]


def shown(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(zone) if moment.tzinfo else moment
    return local.replace(tzinfo=None).isoformat(timespec="minutes")


def read(typed: str, zone: tzinfo) -> datetime:
    """Raises ValueError."""
    moment = datetime.fromisoformat(typed.strip())
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
