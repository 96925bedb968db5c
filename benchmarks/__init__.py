"""Every timing and measured figure of roughcut. `python -m benchmarks` runs them."""
