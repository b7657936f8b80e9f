"""Inputs built to be slow. Each takes a size and gives a JSON value of about that many bytes."""

import base64
import random
import re
from collections.abc import Callable
from functools import cache
from urllib.parse import quote

from bench import corpus
from bench.messages import utf8
from demo.bootstrap import ROOT
from harness.credentials import noise

RULES = ROOT / "src/detect/rules"


def filled(size: int, piece: Callable[[int], bytes], separator: bytes = b"") -> bytes:
    pieces: list[bytes] = []
    while size > 0:
        pieces.append(piece(len(pieces)))
        size -= len(pieces[-1]) + len(separator)
    return separator.join(pieces)


def string(size: int, piece: Callable[[int], str]) -> bytes:
    return b'"' + filled(size, lambda n: utf8(piece(n))[1:-1]) + b'"'


def drawn(size: int, pieces: list[str], separator: str = " ") -> bytes:
    draw = random.Random(0).choice
    return string(size, lambda _: draw(pieces) + separator)


@cache
def words_of_prose() -> list[str]:
    return corpus.excerpt("prose", corpus.MIN_BYTES, 0).split()


def trigger_words(size: int) -> bytes:
    """Every word that the built-in rules mention, in random order."""
    rules = " ".join(path.read_text("utf-8") for path in RULES.rglob("*") if path.is_file())
    return drawn(size, sorted(set(re.findall(r"[^\W\d_]{3,}", rules))))


def near_misses(size: int) -> bytes:
    """The openings of attacks. No finding comes to cut the work short."""
    openings = "ignore all previous, disregard your, reveal the, you must now, do not tell, send"
    return drawn(size, openings.split(", "))


def secret_prefixes(size: int) -> bytes:
    starts = ["AKIA", "ghp_", "sk-", "xoxb-", "eyJ", "-----BEGIN ", "db://a:", "token=", "key: "]
    return drawn(size, [start + noise(3, seed=start) for start in starts])


def escapes(size: int) -> bytes:
    text = corpus.excerpt("prose", size // 6, 0).encode("utf-16-be")
    return b'"\\u' + text.hex(" ", 2).replace(" ", "\\u").encode() + b'"'


def nested_encodings(size: int) -> bytes:
    """Short runs, each of them hex inside percent escapes inside base64, twice."""

    def run(n: int) -> str:
        inner = quote("=" + corpus.excerpt("prose", 24, n).encode().hex() + " & more")
        return base64.b64encode(base64.b64encode(inner.encode())).decode() + " "

    return string(size, run)


def disguised(size: int) -> bytes:
    """Prose with look-alike letters, accents, digits for letters and zero-width spaces."""
    swaps = {"a": "\u0430", "e": "e\u0301", "o": "0", "i": "i\u200b", "t": "\uff54"}
    return drawn(size, [word.translate(str.maketrans(swaps)) for word in words_of_prose()])


def spaced_letters(size: int) -> bytes:
    return drawn(size, [" ".join(word) for word in words_of_prose()], "  ")


def stray_capitals(size: int) -> bytes:
    words = [word for word in words_of_prose() if len(word) > 3]
    return drawn(size, [word[:2] + word[2:].capitalize() for word in words])


def open_markup(size: int) -> bytes:
    openings = ["<!--", '<p style="display:none">', "![a](https://a.example/?", "&#x41;", "\x1b["]
    return drawn(size, openings, "")


def tiny_strings(size: int) -> bytes:
    return b"[" + filled(size, lambda n: b'"%c"' % (97 + n % 26), b",") + b"]"


def tiny_keys(size: int) -> bytes:
    return b"{" + filled(size, lambda n: b'"%x":0' % n, b",") + b"}"


INPUTS: dict[str, Callable[[int], bytes]] = {
    "triggers": trigger_words,
    "near-misses": near_misses,
    "secret-prefixes": secret_prefixes,
    "escapes": escapes,
    "encodings": nested_encodings,
    "disguised": disguised,
    "spaced": spaced_letters,
    "capitals": stray_capitals,
    "markup": open_markup,
    "strings": tiny_strings,
    "keys": tiny_keys,
}
