# llama.cpp, which ./run oracles has load the GGUF exports. It needs another MKL than PyTorch does.
channels:
  - conda-forge
dependencies:
  - llama.cpp=9222=cpu_mkl*
