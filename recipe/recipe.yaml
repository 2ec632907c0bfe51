# A conda package with both benches; docs/install.md says how to build it.
context:
  git_url: ${{ env.get("RETORT_GIT_URL", default="") }}

package:
  name: retort
  version: 0.1.0

source:
  - if: git_url != ""
    then:
      git: ${{ git_url }}
    else:
      path: ..

build:
  number: 0
  script:
    - cmake -S . -B package -G Ninja -DRETORT_TESTS=OFF -DCMAKE_PREFIX_PATH="$PREFIX"
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DRETORT_ENVIRONMENT="$PREFIX"
    - cmake --build package --parallel "$CPU_COUNT"
    - cmake --install package

# environment.yml explains the pins, and a test holds these to it.
requirements:
  build:
    - c-compiler
    - cmake >=3.25
    - ninja
    - pkg-config
  host:
    - glib >=2.80
    - jansson 2.15.*
    - libuv 1.52.*
    - libmicrohttpd
    - yaml 0.2.*
    - libblas * *openblas
    - liblapacke
    - openblas
    - cairo
    - pango
    - libjpeg-turbo
    - libnetcdf
    - chemfiles-lib
    - libzip
    - zlib # which the pkg-config files of the others ask for
    - ambertools # so that the libraries chosen here can be installed beside these two
    - root_base 6.38.*
    - python 3.12.*
  run:
    - cxx-compiler
    - python 3.12.*
    - root_base 6.38.*
    - numpy
    - uproot
    - awkward
    - matplotlib-base
    - mplhep
    - libmicrohttpd
    - libblas * *openblas
    - fonts-conda-forge
    - gemmi
    - rdkit
    - propka
    - biotite
    - ambertools
    - openmm 8.*
    - ase
    - pyscf 2.14.*
    - pyscf-dispersion

tests:
  - script:
      - PATH="$PREFIX/bin" retort doctor # and so without the builder's Slurm

about:
  summary: An MCP server for CERN ROOT and ML/MM (ONIOM) calculations
  license: MIT
  license_file: LICENSE
