"""Drives the compiled module in real Envoy. docs/testing.md shows how."""
