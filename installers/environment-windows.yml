# The libraries of the Windows programs that come from conda-forge's packages for Windows. Each has a C interface, so
# MinGW can link it although MSVC compiled it. scripts/windows_libraries.sh builds the others.
channels:
  - conda-forge
dependencies:
  - openssl=3.6.4
  - ca-certificates=2026.10.18
  - libsqlite=3.53.4
  - zstd=1.5.7
  - zlib=1.3.2
  - pcre2=10.47
  - icu=78.3
