# Python for ./run oracles and ./run bench. The product never needs it.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch=2.10.0=cpu_mkl*
  - transformers=5.17.0
  - safetensors=0.8.0
  - cryptography=50.0.2
  - numpy=2.5.4
  - tokenizers=0.23.3
  - peft=0.18.1
  - pip
  - pip:
      - trl==1.21.0
      - lm-eval==0.4.13
      - tensorboard==2.22.0
