# The Python peers that the tests and benchmarks exchange tensors with.
name: hotbay
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy=2.5
  - pytorch-cpu=2.13
  - safetensors=0.8
  - pytest=9
