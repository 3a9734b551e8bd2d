apiVersion: v2
name: pentad-library
description: The templates that every Pentad chart shares
type: library
# Never published alone: each provider's chart carries a copy.
version: 0.0.0
