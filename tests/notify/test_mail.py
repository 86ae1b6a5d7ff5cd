"""Email through aiosmtpd, a real SMTP server, with TLS and a password."""

import html
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from urllib.parse import quote

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from signoff.engine.queries.doctor import examine
from signoff.notify import mail as sender
from signoff.notify.checks import check_channels
from tests.marks import sqlite_only
from tests.notify.services import Mail
from tests.server.served import Served
from tests.support import refused

# aiosmtpd cannot tell that a connection is encrypted from its start.
pytestmark = [sqlite_only, pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore::DeprecationWarning")]
modes = pytest.mark.parametrize("mode", ["starttls", "ssl"])
USER = "bot@example.com"


def certificate(path, address="127.0.0.1", days=1):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={path.name}")
    dates = now - timedelta(days=2), now + timedelta(days=days)
    made = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *dates)
    made = made.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(made.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return path


class Secured(Mail):
    def __init__(self, mode, pem, **options):
        self.mode, self.password, self.logins = mode, "hunter3", []
        self.context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.context.load_cert_chain(pem)
        tls = {"tls_context": self.context, "require_starttls": True}
        tls = tls if mode == "starttls" else {"ssl_context": self.context, "auth_require_tls": False}
        super().__init__(authenticator=self.check, auth_required=True, **tls, **options)

    def check(self, server, session, envelope, mechanism, login):
        self.logins.append(given := (login.login.decode(), login.password.decode()))
        is_right = given == (USER, self.password)
        return AuthResult(success=is_right, handled=False, message=None if is_right else f"535 5.7.8 Not {given[1]}")

    def url(self, password="hunter3", to="team@example.com"):
        return f"mailtos://{USER}:{password}@127.0.0.1:{self.port}?from={USER}&to={to}&mode={self.mode}"


@pytest.fixture
def trusted(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(pem := certificate(tmp_path / "trusted.pem")))
    return pem


@pytest.mark.parametrize(("mode", "without"), [("starttls", "LOGIN"), ("ssl", "PLAIN")])
def test_a_password_arrives_whole_whether_it_is_escaped_or_not(gate, trusted, mode, without):
    plain = ["p@ss:w0rd#1", "a/b?c&d=e", "p@ss?word", "[1] +100%", "pä߀密码"]
    written = [*((each, each) for each in plain), *((each, quote(each, safe="")) for each in [*plain, "%41", "p@s/s"])]
    with Secured(mode, trusted, auth_exclude_mechanism=[without]) as server:
        for number, (server.password, text) in enumerate(written):
            added = gate.channels.add(f"c{number}", apprise=server.url(text))
            assert added.destination == f"E-Mail 127.0.0.1:{server.port} → team@example.com"
            gate.channels.test(added.name)
        for url in (server.url("p@s/s"), server.url("12/34"), "mailtos://bot:pw@127.0.0.1:PORT/team@example.com"):
            with refused("invalid_channel", "where the password ends"):
                gate.channels.add("unclear", apprise=url)
    assert len(server.got) == len(written)


def test_a_subject_in_any_script_arrives_and_the_port_of_implicit_tls_needs_no_mode(gate, task, trusted, monkeypatch):
    gate.tool(lambda: None, name="ping", effects="external")
    with Secured("ssl", trusted) as server:
        monkeypatch.setattr(sender, "_IMPLICIT_TLS_PORT", server.port)
        gate.channels.add("mail", apprise=server.url().removesuffix("&mode=ssl"), language="zh")
        gate.channels.test("mail")
        task.ask("Zoë 的退款 €5 可以吗 🙂 " * 3)
        gate.tick()
    subjects = [text.partition("\n")[0] for text in server.texts()]
    assert not subjects[0].isascii() and "Signoff" in subjects[0]
    assert "Zoë 的退款 €5 可以吗 🙂 Zoë" in server.texts()[1]


@modes
def test_a_certificate_is_verified_before_the_password_is_sent(gate, tmp_path, trusted, monkeypatch, mode):
    faults = {"self.signed": {}, "mismatch": {"address": "127.0.0.2"}, "expired": {"days": -1}}
    with Secured(mode, trusted) as server:
        gate.channels.add("mail", apprise=server.url())
        for why, fault in faults.items():
            server.context.load_cert_chain(pem := certificate(tmp_path / why, **fault))
            monkeypatch.setenv("SSL_CERT_FILE", str(pem if fault else trusted))
            with refused("delivery_failed", f"is not trusted: .*{why}"):
                gate.channels.test("mail")
    assert server.logins == []


def test_a_server_without_starttls_gets_nothing(gate, mail):
    gate.channels.add("mail", apprise=f"mailtos://bot:hunter3@127.0.0.1:{mail.port}?from={USER}")
    with refused("delivery_failed", "STARTTLS"):
        gate.channels.test("mail")
    assert mail.got == []


@modes
def test_the_page_and_doctor_give_the_servers_reason_and_no_password(gate, shop, task, tmp_path, trusted, mode, caplog):
    gate.people.add("ada", "admin")
    with Secured(mode, trusted) as server, Secured(mode, certificate(tmp_path / "other.pem")) as stranger:
        server.refused = {"gone@example.com", "bob@example.com"}
        gate.channels.add("password", apprise=server.url("hun%40ter"))
        gate.channels.add("recipient", apprise=server.url(to="gone@example.com,team@example.com"))
        gate.channels.add("certificate", apprise=stranger.url())
        gate.channels.add("each", apprise=server.url(to="{address}"))
        gate.channels.link("each", "bob", "bob@example.com")
        with refused("invalid_channel", "does not take this as an address"):
            gate.channels.link("each", "sue", "sue.example.com")
        task.call("email", {"to": "li@example.com", "body": "Hello"})
        gate.tick()
    reasons = [
        "refused the user or password: 535 5.7.8 Not …",
        "refused the recipient gone@example.com: 550 No such mailbox",
        "refused the recipient bob@example.com: 550 No such mailbox",
        f"The certificate of 127.0.0.1:{stranger.port} is not trusted",
    ]
    with Served(gate) as served:
        page = html.unescape(served.signed_in("ada").get("/admin/channels").text)
    doctor = "\n".join(map(str, examine(gate._core, check_channels)))
    for text in (page, doctor, caplog.text):
        assert [reason for reason in reasons if reason not in text] == []
    assert "hun@ter" not in page + doctor and [to for to, _ in server.got] == ["team@example.com"]
