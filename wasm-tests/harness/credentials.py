"""Made-up credentials, assembled at run time so that none stands in the source."""

import base64
import hashlib
import random
import string
import textwrap
import zlib

ALPHANUMERIC = string.digits + string.ascii_uppercase + string.ascii_lowercase


def noise(length: int, alphabet: str = ALPHANUMERIC, seed: str = "") -> str:
    return "".join(random.Random(f"{length}{seed}").choices(alphabet, k=length))


def aws_key(seed: str = "") -> str:
    return "AKIA" + noise(16, string.ascii_uppercase + "234567", seed)


def github_token() -> str:
    body = noise(30)
    checksum = zlib.crc32(body.encode())
    digits = (ALPHANUMERIC[checksum // 62**place % 62] for place in reversed(range(6)))
    return "ghp_" + body + "".join(digits)


def pem_key() -> str:
    label = "RSA PRIVATE KEY"
    lines = textwrap.wrap(base64.b64encode(random.Random(0).randbytes(1190)).decode(), 64)
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"])


def database_url(password: str) -> str:
    return "postgres://" + f"orders:{password}" + "@db.internal:5432/orders"


def bearer(token: str) -> dict[str, str]:
    return {"authorization": f"Bearer {token}"}


def token_match(token: str) -> dict[str, str]:
    """A caller's `match` for this bearer token."""
    return {"token_sha256": hashlib.sha256(token.encode()).hexdigest()}
