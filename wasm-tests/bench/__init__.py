"""Envoy's CPU time per call with and without the filter. docs/performance.md has the method."""
