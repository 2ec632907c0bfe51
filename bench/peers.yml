# The programs that `make bench` measures Retort against, in an environment of their own.
# They are only run, and lend no code: mlmm-toolkit is GPL.
name: retort-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cxx-compiler # mlmm-toolkit compiles its force field on first use; cling needs one too
  - pip
  - pip:
      - mlmm-toolkit==0.3.0
      - tblite
      - root-mcp-server==0.1.6
      - mcp<2 # root-mcp-server is written against the 1.x SDK
