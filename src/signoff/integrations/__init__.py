"""Thin layers between the gate and the systems that agents run in. Each needs the extra of its name."""
