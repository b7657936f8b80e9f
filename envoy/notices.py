"""Collects the licences of the crates that are linked into the module and the tool."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WASM_TARGET = "wasm32-wasip1"
LICENCE_FILES = ("licen", "copying", "copyright", "notice", "unlicense")
HEADER = (
    "The module and the tool hold Rust's standard library (MIT OR Apache-2.0) and these crates."
)
RULER = "\n\n" + "=" * 80 + "\n\n"


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, text=True)


def linked(package: str, target: str) -> set[str]:
    """Each crate as `name vVERSION`."""
    options = ["--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}"]
    lines = cargo("tree", f"--package={package}", *options).splitlines()
    return {" ".join(line.split()[:2]) for line in lines}


def notices(platform: str) -> str:
    """A list of the crates, then each distinct licence text with the crates that carry it."""
    wanted = linked("mcp-shield", platform) | linked("mcp-shield-filter", WASM_TARGET)
    platforms = [f"--filter-platform={target}" for target in (platform, WASM_TARGET)]
    packages = json.loads(cargo("metadata", "--format-version=1", *platforms))["packages"]
    crates: list[str] = []
    carriers: defaultdict[str, list[str]] = defaultdict(list)
    for package in packages:
        name = f"{package['name']} v{package['version']}"
        if name not in wanted or package["source"] is None:
            continue
        crates.append(f"{name}: {package['license']}")
        for path in sorted(Path(package["manifest_path"]).parent.iterdir()):
            if path.name.lower().startswith(LICENCE_FILES) and path.is_file():
                carriers[path.read_text(encoding="utf-8").strip()].append(name)
    texts = [f"{', '.join(names)}\n\n{text}" for text, names in carriers.items()]
    return RULER.join([HEADER + "\n\n" + "\n".join(crates), *texts]) + "\n"
