# Builds the CUDA trainer for Windows, with MSVC. Keep in step with environment-cuda.yml.
channels:
  - conda-forge
dependencies:
  - libtorch=2.10.0=cuda130*
  - cuda-nvcc=13.2
  - cuda-libraries-dev=13.2
  - cuda-nvtx-dev=13.2
  - nlohmann_json=3.12
  - cli11=2.7
  - cmake=4
  - ninja=1
