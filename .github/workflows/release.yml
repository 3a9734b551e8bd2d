name: Release

on:
  push:
    tags: ['*@*']
  # GitHub starts no workflow for a push of more than three tags. Run this by hand on each.
  workflow_dispatch:

permissions:
  contents: write
  packages: write

jobs:
  release:
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      TAG: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - run: npm test -- "packages/${TAG%@*}/"

      - name: Pack the runtime
        if: startsWith(github.ref_name, 'shared-runtime@')
        run: npm run package -- --runtime

      - name: Pack the pentad command
        if: startsWith(github.ref_name, 'cli@')
        run: npm run package -- --cli

      - name: Publish the provider
        if: ${{ !startsWith(github.ref_name, 'shared-runtime@') && !startsWith(github.ref_name, 'cli@') }}
        env:
          PENTAD_REPOSITORY: ${{ vars.PENTAD_REPOSITORY }}
          PENTAD_BASE_IMAGE: ${{ vars.PENTAD_BASE_IMAGE }}
          PENTAD_RUNNER_BASE_IMAGE: ${{ vars.PENTAD_RUNNER_BASE_IMAGE }}
          PENTAD_PLATFORMS: ${{ vars.PENTAD_PLATFORMS }}
          PENTAD_SOURCE_URL: ${{ github.server_url }}/${{ github.repository }}
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          # The workflow's own token goes to no registry but GitHub's.
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || (startsWith(vars.PENTAD_REPOSITORY, 'ghcr.io/') && github.token) || '' }}
        run: |
          : "${PENTAD_REPOSITORY:?set the repository variable}" "${REGISTRY_PASSWORD:?set the repository secret}"
          # Each image is started in a user namespace before it is pushed.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          docker login "${PENTAD_REPOSITORY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          npm run release:publish -- --tag "$TAG"

      - name: Create the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # The newest entry of the changelog.
          awk '/^#+ [0-9]+\.[0-9]+\.[0-9]+/ { if (seen++) exit; next } seen' "packages/${TAG%@*}/CHANGELOG.md" >notes.md
          gh release create "$TAG" --verify-tag --latest=false --notes-file notes.md "dist/assets/${TAG%@*}"/*
