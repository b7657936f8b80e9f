"""The filters that people run beside ours."""

import json
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from demo.bootstrap import Bootstrap, Json, typed

ORIGIN = "https://app.example"
ISSUER = "https://issuer.example"
SIGNING_KEY = ec.generate_private_key(ec.SECP256R1())


def _filter(name: str, message: str, **fields: Any) -> Json:
    config = typed(f"envoy.extensions.filters.http.{name}.v3.{message}", **fields)
    return {"name": f"envoy.filters.http.{name}", "typed_config": config}


def _gzip(role: str, **fields: Any) -> Json:
    config = typed(f"envoy.extensions.compression.gzip.{role}.v3.Gzip", **fields)
    return {"name": "gzip", "typed_config": config}


BUFFER = _filter("buffer", "Buffer", max_request_bytes=4 << 20)
CORS = _filter("cors", "Cors")
COMPRESSOR = _filter("compressor", "Compressor", compressor_library=_gzip("compressor"))
DECOMPRESSOR = _filter(
    "decompressor",
    "Decompressor",
    decompressor_library=_gzip("decompressor", max_inflate_ratio=1000),
)
PAUSES_RESPONSES = _filter(
    "lua",
    "Lua",
    default_source_code={"inline_string": "function envoy_on_response(stream) stream:body() end"},
)


def allow_origin(bootstrap: Bootstrap) -> None:
    """The policy that CORS applies."""
    rules = typed(
        "envoy.extensions.filters.http.cors.v3.CorsPolicy",
        allow_origin_string_match=[{"exact": ORIGIN}],
        allow_methods="POST, GET, DELETE",
        expose_headers="mcp-session-id, retry-after",
    )
    bootstrap.virtual_host["typed_per_filter_config"] = {CORS["name"]: rules}


def jwt_authn(metadata_key: str = "payload", forward: bool = True) -> Json:
    """Verifies `signed` tokens. Other requests go on too, without claims."""
    key = jwt.algorithms.ECAlgorithm.to_jwk(SIGNING_KEY.public_key(), as_dict=True)
    provider = {
        "issuer": ISSUER,
        "local_jwks": {"inline_string": json.dumps({"keys": [key]})},
        "payload_in_metadata": metadata_key,
        "forward": forward,
    }
    either = [{"provider_name": "issuer"}, {"allow_missing_or_failed": {}}]
    rule = {"match": {"prefix": "/"}, "requires": {"requires_any": {"requirements": either}}}
    return _filter("jwt_authn", "JwtAuthentication", providers={"issuer": provider}, rules=[rule])


def signed(claims: Json, key: ec.EllipticCurvePrivateKey = SIGNING_KEY) -> str:
    return jwt.encode({"iss": ISSUER, **claims}, key, "ES256")


def forged(claims: Json) -> str:
    return signed(claims, ec.generate_private_key(ec.SECP256R1()))
