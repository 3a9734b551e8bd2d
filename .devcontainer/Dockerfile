FROM docker.io/mambaorg/micromamba:2 AS micromamba

FROM docker.io/library/node:24-bookworm
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
