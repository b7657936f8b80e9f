"""A private certificate authority, for mutual TLS between a test and Envoy."""

import ssl
import tempfile
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from demo.bootstrap import Bootstrap, typed
from harness.client import Client

# One key serves every party: the tests are about names.
KEY = ec.generate_private_key(ec.SECP256R1())
KEY_PEM = KEY.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
).decode()
AUTHORITY_NAME = "CN=authority"


def _certificate(subject: str, extension: x509.ExtensionType) -> str:
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string(AUTHORITY_NAME),
        subject_name=x509.Name.from_rfc4514_string(subject),
        public_key=KEY.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=1),
    )
    signed = builder.add_extension(extension, critical=False).sign(KEY, hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.PEM).decode()


AUTHORITY = _certificate(AUTHORITY_NAME, x509.BasicConstraints(ca=True, path_length=None))


def issue(subject: str, *names: str) -> str:
    """A certificate for these URIs and host names."""
    uri, dns = x509.UniformResourceIdentifier, x509.DNSName
    entries = [uri(name) if "://" in name else dns(name) for name in names]
    return _certificate(subject, x509.SubjectAlternativeName(entries))


def client_context(certificate: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=AUTHORITY)
    if certificate:
        with tempfile.NamedTemporaryFile("w") as file:
            print(certificate, KEY_PEM, file=file, sep="", flush=True)
            context.load_cert_chain(file.name)
    return context


def accept_client_certificates(bootstrap: Bootstrap) -> None:
    own = {
        "certificate_chain": {"inline_string": issue("CN=envoy", Client.host)},
        "private_key": {"inline_string": KEY_PEM},
    }
    context = typed(
        "envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext",
        common_tls_context={
            "tls_certificates": [own],
            "validation_context": {"trusted_ca": {"inline_string": AUTHORITY}},
        },
    )
    socket = {"name": "envoy.transport_sockets.tls", "typed_config": context}
    bootstrap.listener["filter_chains"][0]["transport_socket"] = socket
