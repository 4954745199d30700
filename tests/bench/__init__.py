"""Benchmarks, each beside its peer. Run them with `make bench`."""
