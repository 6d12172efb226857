- id: gpurace
  name: gpurace
  description: Look for data races and barrier divergence in CUDA, HIP and OpenCL kernels.
  # A file with no kernel, or a kernel that is undecided, does not stop a commit.
  entry: gpurace --fail-on=possible
  language: system
  files: \.(cuh?|hip|cl)$
  require_serial: true
