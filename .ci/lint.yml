# The linters, apart from .conda/ because ROOT brings another version of LLVM.
name: retort-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang=22
  - clang-format=22
  - clang-tools=22
  - mypy
  - python=3.12
  - ruff
