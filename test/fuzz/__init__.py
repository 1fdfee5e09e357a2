"""A differential fuzzer: random programs, run by tile-run and by NumPy."""
