# Filled in with the benchmarks.
