# The compiler of ./run fuzz, with libFuzzer and the sanitizers. Libraries and CMake come from the usual environment.
channels:
  - conda-forge
dependencies:
  - clangxx=22.1
  - compiler-rt=22.1
  # For llvm-symbolizer, which puts names and lines in a report
  - llvm-tools=22.1
