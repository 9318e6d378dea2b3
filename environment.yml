# For platforms where PyPI has no pynini wheel. From a checkout:
#   conda env create -f environment.yml && conda activate morphlattice
name: morphlattice
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pynini>=2.1.7
  - pip
  - pip:
      - .
