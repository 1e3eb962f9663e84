"""Random work in real repositories, held against a model. See benchmarks/accuracy.md."""
