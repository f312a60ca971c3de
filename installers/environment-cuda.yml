# Builds and runs Lullwork with a trainer for NVIDIA GPUs and the CPU. Keep in step with environment-cpu.yml.
channels:
  - conda-forge
dependencies:
  # Training
  - libtorch=2.10.0=cuda130*
  - cuda-nvcc=13.2
  - cuda-libraries-dev=13.2
  - cuda-nvtx-dev=13.2
  # The Vulkan trainer needs only these at build time: it loads the driver when it runs
  - libvulkan-headers=1.4.341.0
  - shaderc=2026.3
  # Window
  - qt6-main=6.10.2
  - qwt=6.3.0
  - libgl-devel=1.7.0
  - libegl-devel=1.7.0
  - libopengl-devel=1.7.0
  # Idleness, games and power
  - libxcb=1.17.0
  - dbus=1.16.2
  - wayland=1.26.0
  - wayland-protocols=1.49
  # Network and storage
  - libcurl=8.23.0
  - libboost-headers=1.91.0
  - openssl=3.6.5
  - libsqlite=3.54.1
  - nlohmann_json=3.12.0
  - tomlplusplus=3.3.0
  # Owners' files and tokenizers
  - libparquet=24.0.0
  - libarrow=24.0.0=*cpu
  - simdjson=4.6.11
  - zstd=1.5.7
  - zlib=1.3.2
  - pcre2=10.47
  - libutf8proc=2.11.3
  - icu=78.3
  # Clustering and searching
  - eigen=5.0.1
  # Command line
  - cli11=2.7.2
  - indicators=2.3
  # The header alone: the driver's library is loaded at run time
  - cuda-version=13.2
  - cuda-nvml-dev=13.2.51
  # Build and test
  - gxx_linux-64=14.4.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  - rapidcheck=2023.4.13
