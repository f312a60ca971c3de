# Builds Lullwork with MSVC. Keep in step with environment-cpu.yml. libtorch is added for the packages that have it,
# and libcurl is built anew on OpenSSL: see docs/building.md.
channels:
  - conda-forge
dependencies:
  - libvulkan-headers=1.4
  - shaderc=2026
  - qt6-main=6.10
  - qwt=6.3
  - libcurl=8.23
  - libboost-headers=1.91
  - openssl=3
  - libsqlite=3
  - nlohmann_json=3.12
  - tomlplusplus=3.3
  - libparquet=24
  - libarrow=24=*cpu
  - simdjson=4
  - zstd=1.5
  - zlib=1.3
  - pcre2=10
  - libutf8proc=2.11
  - icu=78
  - eigen=5
  - cli11=2.7
  - indicators=2.3
  - cuda-version=13.2
  - cuda-nvml-dev=13.2
  - cmake=4
  - ninja=1
  - doctest=2.5
  - nsis=3
