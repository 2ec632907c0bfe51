# The oldest ROOT and Python that the ROOT bench supports. `make oldest-root` installs them.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - root_base=6.28
  - python=3.10
  - cxx-compiler
  - numpy
