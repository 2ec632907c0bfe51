# Everything that Retort builds, runs and is tested with. `make` installs it into .conda/.
# The Makefile cuts it at the comments that head its sections, for one bench alone.
name: retort
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - c-compiler
  - cxx-compiler # cling calls it to find the C++ standard headers
  - cmake>=3.25
  - ninja
  - pkg-config
  # Both benches
  - glib>=2.80
  - jansson=2.15
  - libuv=1.52
  - libmicrohttpd
  - zlib
  - python=3.12
  - numpy
  # ROOT bench
  - root_base=6.38
  - uproot
  - awkward
  - matplotlib-base
  - mplhep
  # ML/MM bench
  - yaml=0.2
  - libblas=*=*openblas
  - liblapacke
  - openblas
  - cairo
  - pango
  - libjpeg-turbo
  - fonts-conda-forge
  - nodejs=22 # its npm fetches the pages' browser libraries, and the tests run it
  - libnetcdf
  - libzip
  - chemfiles-lib
  - gemmi
  - rdkit
  - propka
  - biotite # for its copy of the chemical component dictionary
  - ambertools
  - openmm=8
  - ase
  - pyscf=2.14
  - pyscf-dispersion
  # Demo and tests
  - cmocka
  - xtb=6.7.1
  - pytest
  - pytest-xdist
  - pillow
  - poppler
  - distributed
  - jsonschema
  # From PyPI, in one list because conda reads only one
  - pip
  - pip:
      - hist==2.12.1 # the ROOT bench
      - mcp==2.4.1 # the tests
      - tblite==0.8.0 # the tests, as an oracle and an ASE calculator
      - pymbar==4.0.3 # the tests, as an oracle
      - MDAnalysis==2.11.0 # the tests, to open trajectories
