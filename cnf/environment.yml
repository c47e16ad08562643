# The Python peers that the tests and benchmarks exchange tensors with.
name: hotbay
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy
  - pytorch-cpu
  - safetensors
  - pytest
