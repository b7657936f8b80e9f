"""Cargo's runner for Rust tests that are built for wasm: `run_wasi.py MODULE [ARGUMENT...]`."""

import sys
from pathlib import Path

from wasmtime import Engine, ExitTrap, Func, Linker, Module, Store, WasiConfig

ROOT = Path(__file__).resolve().parents[1]


def main() -> int:
    wasi = WasiConfig()
    wasi.argv = sys.argv[1:]
    wasi.inherit_stdout()
    wasi.inherit_stderr()
    # Tests read rule files by their absolute paths.
    wasi.preopen_dir(str(ROOT), str(ROOT))
    store = Store(Engine())
    store.set_wasi(wasi)
    linker = Linker(store.engine)
    linker.define_wasi()
    module = Module.from_file(store.engine, sys.argv[1])
    start = linker.instantiate(store, module).exports(store)["_start"]
    if not isinstance(start, Func):
        raise TypeError(f"{sys.argv[1]} is not a WASI command")
    try:
        start(store)
    except ExitTrap as trap:
        return trap.code
    return 0


if __name__ == "__main__":
    sys.exit(main())
