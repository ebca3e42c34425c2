#!/bin/bash
# Builds the library as it ships, installing what is missing, and runs examples/demo.c.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh library
echo "normpack: building in build/default"
cmake --preset default --log-level=NOTICE >/dev/null
cmake --build build/default --target demo -- --quiet
build/default/examples/demo
