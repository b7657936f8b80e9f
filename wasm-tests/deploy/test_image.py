"""The OCI image of `make dist`, as skopeo reads it."""

import json
import subprocess
import tarfile

import pytest

from demo.bootstrap import MODULE


@pytest.fixture
def image(dist):
    (archive,) = dist.glob("*.oci.tar")
    return f"oci-archive:{archive}"


def test_printed_digest_is_the_image_digest(dist, image):
    inspected = json.loads(subprocess.check_output(["skopeo", "inspect", image]))

    assert inspected["Digest"] == "sha256:" + (dist / "printed").read_text().split()[-1]


def test_only_layer_holds_the_module_where_meshes_look(image, tmp_path):
    # A copy verifies each blob's digest and size.
    subprocess.run(["skopeo", "copy", "--preserve-digests", image, f"dir:{tmp_path}"], check=True)

    (layer,) = json.loads((tmp_path / "manifest.json").read_bytes())["layers"]
    assert layer["mediaType"] == "application/vnd.oci.image.layer.v1.tar+gzip"
    with tarfile.open(tmp_path / layer["digest"].removeprefix("sha256:"), "r:gz") as files:
        assert files.getnames() == ["plugin.wasm"]
        assert files.extractfile("plugin.wasm").read() == MODULE.read_bytes()
