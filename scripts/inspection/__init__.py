"""The parts of inspect_kernels.py. docs/inspecting.md shows its use."""
