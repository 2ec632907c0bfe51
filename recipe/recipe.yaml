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
    # Of the variables that name a proxy's certificates, rattler-build hands on none that npm reads.
    - export NODE_EXTRA_CA_CERTS="${SSL_CERT_FILE:-}"
    - cmake -S . -B package -G Ninja -DRETORT_TESTS=OFF -DCMAKE_PREFIX_PATH="$PREFIX"
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DRETORT_ENVIRONMENT="$PREFIX"
    - cmake --build package --parallel "$CPU_COUNT"
    - cmake --install package
    - printf '2\n\nH 0 0 0\nH 0 0 0.74\n' > h2.xyz
    - $PREFIX/bin/mlmm sp -i h2.xyz -q 0
    - $PREFIX/bin/python -B -c "import retort; retort.opt('h2.xyz', charge=0)"

# environment.yml explains the pins, and a test holds these to it.
requirements:
  build:
    - c-compiler
    - cmake >=3.25
    - ninja
    - pkg-config
    - nodejs 22.* # its npm fetches the pages' browser libraries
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
    # So that the libraries chosen here can be installed beside it. ROOT cannot stand here too: it
    # needs an x86-64-v3 processor, and rattler-build does not recognise every such one.
    - ambertools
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
    - ${{ pin_compatible("chemfiles-lib", upper_bound="x.x") }} # it exports no such pin itself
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

# A test that installs the package would need ROOT too, so `retort doctor` is left to its user.
tests:
  - package_contents:
      bin: [retort, mlmm, mlmm-mcp, root_mcp_server]
      include: [retort/retort.h]
      files: [lib/libretort.so, lib/python3.12/site-packages/retort.pth]

about:
  summary: An MCP server for CERN ROOT and ML/MM (ONIOM) calculations
  license: MIT
  license_file: LICENSE
