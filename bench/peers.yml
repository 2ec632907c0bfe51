# The programs that `make bench` measures Retort against, in an environment of their own.
# They are only run, and lend no code: mlmm-toolkit is GPL.
name: retort-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cxx-compiler # mlmm-toolkit compiles its force field on first use; cling needs one too
  - xtb=6.7.1
  - xtb-python
  - libblas=*=*openblas
  - pip
  - pip:
      - mlmm-toolkit==0.5.0
      - tblite==0.8.0
      - xtbloom==0.2.3
      - sella==2.6.0
      - root-mcp-server==0.1.6
      - mcp<2 # root-mcp-server is written against the 1.x SDK
