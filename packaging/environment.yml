# What only ./dev package and ./dev extension need.
name: gpurace-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build
  - nodejs>=20
