"""Random work in real repositories, held against a model. See docs/measurements.md."""
