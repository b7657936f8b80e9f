"""These tests need Node, so `make interop` runs them, by name, and `make test` does not."""

collect_ignore_glob = ["test_*.py"]
