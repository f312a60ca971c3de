# The tools of ./run package.
channels:
  - conda-forge
dependencies:
  - patchelf=0.19.2
  - perl=5.32.1
  - librsvg=2.62.4
  - xz=5.8
