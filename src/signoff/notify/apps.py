"""Several channels may use one chat app, and the service gives each click to any one of them."""

from collections.abc import Mapping
from dataclasses import dataclass

from signoff.model.records import ChannelRow

_API = {"slack": "https://slack.com/api", "feishu": "https://open.feishu.cn"}
#: For each kind, the settings that open a connection, that check a callback, and that each name one app.
_OPENS = {"slack": ("app_token",), "feishu": ("app_id", "app_secret")}
_CHECKS = {"slack": ("signing_secret",), "feishu": ("encrypt_key", "verification_token")}
_NAMES = {"slack": ("bot_token", "app_token"), "feishu": ("app_id",)}


@dataclass(frozen=True, repr=False)
class App:
    """A chat channel with its settings. It still works after the channel is removed."""

    channel: ChannelRow
    settings: Mapping[str, str]

    @property
    def _service(self) -> tuple[str, str]:
        return self.channel.kind, self.settings.get("api", _API[self.channel.kind]).rstrip("/")

    @property
    def connection(self) -> tuple[str | None, ...]:
        """Channels for which this is equal share one connection, since the services allow an app only a few."""
        if "encrypt_key" in self.settings:
            return (self.channel.id,)
        return *self._service, *map(self.settings.get, _OPENS[self.channel.kind])

    @property
    def callback_keys(self) -> tuple[str, ...]:
        """Empty if it takes no callbacks."""
        return tuple(self.settings[name] for name in _CHECKS[self.channel.kind] if name in self.settings)

    def vouches_for(self, other: "App", *, by_callback: bool, posted: bool) -> bool:
        """Whether a click that came to this channel counts on the other, which may have `posted` the clicked card.

        A tenant's admin chooses their channel's keys and `api`, and so can make up any click on it. That must not count
        in another tenant. There a callback needs the other's own keys, and a connection the other's own service.
        """
        if self.channel.kind != other.channel.kind:
            return False
        if by_callback and self.callback_keys == other.callback_keys:
            return True
        if by_callback and self.channel.tenant != other.channel.tenant:
            return False
        names = [name for name in _NAMES[self.channel.kind] if name in self.settings]
        is_one_app = posted or any(self.settings[name] == other.settings.get(name) for name in names)
        return is_one_app and self._service == other._service
