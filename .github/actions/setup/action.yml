name: Set up
description: Node and micromamba. The npm scripts install the rest.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 24
        cache: npm
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - uses: actions/cache@v4
      with:
        path: ~/.cache/pentad
        key: programs-${{ github.job }}-${{ hashFiles('environment.yml', 'tools/interop/src/cluster/programs.ts') }}
