# The compiler that builds the Windows programs on Linux, and the header of their tests' framework. It links against
# Windows' own C library, the UCRT.
channels:
  - conda-forge
dependencies:
  - gcc_impl_win-64=15.2.0
  - gxx_impl_win-64=15.2.0
  - doctest=2.5.2
