"""`make demo` and `make run`: Envoy with the filter, on loopback."""
