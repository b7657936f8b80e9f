"""nginx, serving prepared replies."""

from contextlib import AbstractContextManager
from pathlib import Path

from demo.processes import free_port, listening


def nginx(folder: Path, chunk: int | None) -> AbstractContextManager[int]:
    """Serves `folder`/replies and yields the port.

    With `chunk` it speaks HTTP/2 in frames of that size: Envoy hands a filter each frame on its
    own, whereas it joins the HTTP/1.1 chunks that it reads together.
    """
    port = free_port()
    template = Path(__file__).with_name("nginx.conf").read_text()
    listen = f"{port} http2" if chunk else str(port)
    config = folder / "nginx.conf"
    config.write_text(template.replace("@LISTEN@", listen).replace("@FRAME@", str(chunk or 8192)))
    return listening(["nginx", "-p", folder, "-c", config, "-e", "stderr"], port)
