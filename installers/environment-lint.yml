# The linters of ./run lint.
channels:
  - conda-forge
dependencies:
  - clang-format=22.1
  - clang-tools=22.1
  # For the compiler headers that clang-tidy needs
  - clang=22.1
  - shellcheck=0.11.0
  - actionlint=1.7.12
  - ruff=0.16.9
