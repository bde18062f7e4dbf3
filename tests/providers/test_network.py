"""Proxies and certificates, through the usual variables. The name model.invalid is known only to the proxy."""

import asyncio
import datetime
import ipaddress
import ssl
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from talos.core.errors import ProviderError
from talos.providers.http import BUNDLES
from tests.fake import FakeServer
from tests.providers.talk import ask


@pytest.fixture
def pem(tmp_path):
    """A certificate that signs itself, and its key."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    names = x509.SubjectAlternativeName(
        [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("model.invalid")]
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(names, False)
    pem, form = tmp_path / "own.pem", serialization.Encoding.PEM
    secret = key.private_bytes(form, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    pem.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(form) + secret)
    return pem


@pytest.fixture
def secure(pem):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with FakeServer(tls=tls) as server:
        yield server


@pytest.fixture
async def proxy(secure):
    """The host and port of a proxy that tunnels to the secure fake, for me:secret alone."""

    async def relay(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if not (head.startswith(b"CONNECT model.invalid:443 ") and b"Basic bWU6c2VjcmV0" in head):
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            writer.close()
            return
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", urlsplit(secure.url).port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer), return_exceptions=True)

    server = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    server.close()


async def test_a_proxy_carries_requests_to_other_hosts_but_not_to_this_one(fake, connect, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", fake.root)
    await ask(connect(base_url="http://model.invalid/v1", window=9000))
    await ask(connect())
    assert [sent.path for sent in fake.requests] == ["http://model.invalid/v1/chat/completions", "/v1/chat/completions"]


async def test_https_is_tunnelled_through_a_proxy_that_wants_a_password(proxy, pem, connect, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    monkeypatch.setenv("https_proxy", f"http://me:mistaken@{proxy}")
    with pytest.raises(ProviderError, match=r"proxy refused.*407.*HTTPS_PROXY") as refused:
        await ask(connect(base_url="https://model.invalid/v1", window=9000))
    assert "mistaken" not in str(refused.value)
    monkeypatch.setenv("https_proxy", f"http://me:secret@{proxy}")
    assert (await ask(connect(base_url="https://model.invalid/v1", window=9000))).message.text == "Done."


@pytest.mark.parametrize("variable", BUNDLES)
async def test_a_certificate_is_trusted_through_each_usual_variable(secure, pem, connect, monkeypatch, variable):
    monkeypatch.setenv(variable, str(pem))
    assert (await ask(connect(base_url=secure.url))).message.text == "Done."


async def test_a_certificate_that_is_unknown_or_unreadable_names_the_variable(secure, connect, monkeypatch, tmp_path):
    with pytest.raises(ProviderError, match=r"not trusted.*SSL_CERT_FILE"):
        await ask(connect(base_url=secure.url))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with pytest.raises(ProviderError, match="Point SSL_CERT_FILE at a PEM file"):
        await ask(connect(base_url=secure.url))
