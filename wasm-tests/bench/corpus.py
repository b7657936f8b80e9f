"""Natural text for the benchmark, read at run time from what the machine has installed.

None of it was written for this project, so no detector was tuned to it.
"""

import ast
import gettext
import html
import json
import os
import random
import re
import subprocess
import sysconfig
import uuid
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

MIN_BYTES = 256 * 1024
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


@dataclass(frozen=True)
class Function:
    """A documented function of Python's standard library: a stand-in for a tool or a record."""

    module: str
    name: str
    line: int
    parameters: list[str]
    description: str


def rust_book_pages() -> Iterator[str]:
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    for page in sorted(Path(sysroot, "share/doc/rust/html/book").glob("ch??-??-*.html")):
        yield page.read_text(encoding="utf-8")


def prose() -> Iterator[str]:
    yield from topics.values()
    for page in rust_book_pages():
        paragraphs = "\n\n".join(re.findall(r"<p>(.*?)</p>", page, re.DOTALL))
        yield html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</?code>", "`", paragraphs)))


def source_files() -> list[Path]:
    return sorted(STANDARD_LIBRARY.glob("[a-z]*.py"))


def code() -> Iterator[str]:
    return (path.read_text(encoding="utf-8") for path in source_files())


@cache
def functions() -> list[Function]:
    return [
        Function(path.stem, node.name, node.lineno, [a.arg for a in node.args.args], description)
        for path in source_files()
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.FunctionDef) and (description := ast.get_docstring(node))
    ]


def records() -> Iterator[str]:
    """Search results as an API returns them, one JSON object a line."""
    for function in functions():
        url = f"https://docs.example.com/{function.module}.html#{function.name}"
        record = {"id": str(uuid.uuid5(uuid.NAMESPACE_URL, url)), "url": url, **asdict(function)}
        yield json.dumps(record | {"description": function.description.partition("\n")[0]})


def translations(language: str) -> Iterator[str]:
    """The sentences, as opposed to labels, in the system's message catalogues."""
    for path in sorted(Path("/usr/share/locale", language, "LC_MESSAGES").glob("*.mo")):
        with path.open("rb") as file:
            catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
        yield from (text for key, text in catalogue.items() if key and len(text.encode()) > 40)


SOURCES: dict[str, Callable[[], Iterator[str]]] = {
    "prose": prose,
    "code": code,
    "html": rust_book_pages,
    "json": records,
    "spanish": lambda: translations("es"),
    "chinese": lambda: translations("zh_CN"),
}


def documents(kind: str) -> list[str]:
    """The files under `$CORPUS/<kind>/` when there are any, else what is installed."""
    corpus = os.environ.get("CORPUS")
    files = sorted(p for p in Path(corpus, kind).rglob("*") if p.is_file()) if corpus else []
    return [file.read_text("utf-8-sig", "replace") for file in files] or list(SOURCES[kind]())


@cache
def whole(kind: str) -> bytes:
    shuffled = documents(kind)
    random.Random(kind).shuffle(shuffled)
    joined = "\n".join(shuffled).encode()
    if len(joined) < MIN_BYTES:
        raise SystemExit(
            f"found {len(joined)} bytes of {kind} text and need {MIN_BYTES}: "
            f"put some in DIR/{kind}/ and pass CORPUS=DIR"
        )
    return joined


def excerpt(kind: str, size: int, seed: int) -> str:
    """`size` bytes from the start of some line, going round again if the text runs out."""
    text = whole(kind)
    start = text.rfind(b"\n", 0, random.Random(seed).randrange(len(text))) + 1
    repeated = text * ((start + size) // len(text) + 1)
    return repeated[start : start + size].decode(errors="ignore")
