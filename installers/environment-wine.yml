# The headers that the tests of Windows' code need beyond the usual environment's. MinGW and Wine are Debian's.
channels:
  - conda-forge
dependencies:
  - doctest=2.5.2
  - fmt=12.1.0
