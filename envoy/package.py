"""Packs what `make build` wrote: a checksum, an OCI image and an archive.

The same files in give the same bytes out, so that a digest can be pinned.
"""

import argparse
import gzip
import hashlib
import io
import json
import tarfile
import tomllib
from pathlib import Path

from notices import ROOT, notices

MODULE = "dist/mcp_shield.wasm"
TOOL = "dist/mcp-shield"
# The archive keeps the project's layout, so that the paths in the examples hold in both.
ARCHIVED = [
    MODULE,
    TOOL,
    "*.md",
    "LICENSE",
    "docs/**/*.*",
    "envoy/*.json",
    "envoy/envoy.yaml",
    "envoy/fleet/*.yaml",
    "envoy/kubernetes/*.yaml",
    "envoy/monitoring/**/*.*",
]
MEDIA_TYPE = "application/vnd.oci.image."
# 2000-01-01. Any fixed time would do but 0, of which tar warns.
FILE_TIME = 946_684_800

Files = dict[str, bytes]
Json = dict[str, object]


def tar(files: Files) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.mtime = FILE_TIME
            entry.mode = 0o755 if name.endswith(TOOL) else 0o644
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def compress(content: bytes) -> bytes:
    return gzip.compress(content, mtime=0)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def encode(document: Json) -> bytes:
    return json.dumps(document).encode()


def image(module: bytes, version: str) -> tuple[bytes, str]:
    """An OCI archive and its digest. Meshes look for plugin.wasm in the last gzip layer."""
    files: Files = {"oci-layout": encode({"imageLayoutVersion": "1.0.0"})}

    def add_blob(kind: str, content: bytes) -> Json:
        digest = sha256(content)
        files[f"blobs/sha256/{digest}"] = content
        return {"mediaType": MEDIA_TYPE + kind, "digest": f"sha256:{digest}", "size": len(content)}

    layer = tar({"plugin.wasm": module})
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{sha256(layer)}"]}
    config: Json = {"architecture": "wasm", "os": "wasip1", "rootfs": rootfs}
    manifest: Json = {
        "schemaVersion": 2,
        "mediaType": MEDIA_TYPE + "manifest.v1+json",
        "config": add_blob("config.v1+json", encode(config)),
        "layers": [add_blob("layer.v1.tar+gzip", compress(layer))],
    }
    tagged = add_blob("manifest.v1+json", encode(manifest))
    tagged["annotations"] = {"org.opencontainers.image.ref.name": version}
    files["index.json"] = encode({"schemaVersion": 2, "manifests": [tagged]})
    return tar(files), sha256(encode(manifest))


def archive(folder: str, platform: str) -> bytes:
    files = {f"{folder}/THIRD-PARTY-LICENSES.txt": notices(platform).encode()}
    for pattern in ARCHIVED:
        paths = list(ROOT.glob(pattern))
        if not paths:
            raise SystemExit(f"The archive needs {pattern}, which is missing.")
        files |= {f"{folder}/{path.relative_to(ROOT)}": path.read_bytes() for path in paths}
    return compress(tar(files))


def write_with_checksum(path: Path, content: bytes) -> None:
    path.write_bytes(content)
    Path(f"{path}.sha256").write_text(f"{sha256(content)}  {path.name}\n")
    print(f"Wrote {path} and its .sha256")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make dist", description=__doc__)
    parser.add_argument("--platform", required=True, help="what the tool was built for")
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    workspace = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]
    version = workspace["package"]["version"]
    name = f"mcp-shield-{version}"
    module = (ROOT / MODULE).read_bytes()
    oci_archive, digest = image(module, version)
    packed = archive(name, options.platform)

    write_with_checksum(options.output / Path(MODULE).name, module)
    write_with_checksum(options.output / f"{name}-{options.platform}.tar.gz", packed)
    write_with_checksum(options.output / f"{name}.oci.tar", oci_archive)
    print(f"Image digest, for a manifest's sha256: {digest}")


if __name__ == "__main__":
    main()
