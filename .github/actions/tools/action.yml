name: Tools
description: Installs what packaging/build.py needs.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - run: python -m pip install --editable .
      shell: bash
