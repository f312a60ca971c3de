# An S3-compatible store, which the tests start on loopback.
channels:
  - conda-forge
dependencies:
  - minio-server=2025.01.20.14.49.07
