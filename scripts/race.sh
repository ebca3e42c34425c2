#!/bin/bash
# Races normpack against its peers: see --help and docs/benchmarks.md.
# NORMPACK_PEERS is the conda prefix for the peers (default: build/peers).
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
peers=$(realpath -m "${NORMPACK_PEERS:-$root/build/peers}")
build=$root/build/race
PATH=$root/build/tools/bin:$PATH

# conda_install PREFIX ARGUMENT...
conda_install() {
  if ! command -v micromamba >/dev/null; then
    echo "race: the peers come from conda-forge; put micromamba on PATH" >&2
    exit 2
  fi
  echo "race: installing ${*:2} in $1" >&2
  local verb=create
  [[ -d $1/conda-meta ]] && verb=install
  micromamba "$verb" --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

install_peers() {
  "$root/scripts/install.sh" library libxnnpack-dev libpthreadpool-dev
  local spec missing=()
  for spec in 'python>=3.11' numpy ml_dtypes onnx 'onnxruntime>=1.26=*cpu' 'onednn=3.13=omp*' pytorch-cpu; do
    compgen -G "$peers/conda-meta/${spec%%[>=]*}-[0-9]*.json" >/dev/null || missing+=("$spec")
  done
  ((${#missing[@]} == 0)) || conda_install "$peers" "${missing[@]}"
  [[ -d $peers/onnxruntime-headers/include ]] ||
    conda_install "$peers/onnxruntime-headers" --no-deps 'onnxruntime-cpp<=1.26=*cpu'
}

# compile SOURCE TREE CMAKE_ARGUMENT... says nothing unless it fails.
compile() {
  local log
  if [[ ! -f $2/build.ninja ]]; then
    echo "race: building $2" >&2
    cmake -S "$1" -B "$2" -G Ninja -DCMAKE_BUILD_TYPE=Release "${@:3}" >/dev/null
  fi
  log=$(cmake --build "$2" 2>&1) || {
    echo "$log" >&2
    exit 2
  }
}

# option NAME prints the value that the command line gives --NAME.
arguments=" $* "
option() { [[ ! $arguments =~ \ --$1[\ =]([^\ ]*) ]] || echo "${BASH_REMATCH[1]}"; }

install_wasm_peers() {
  "$root/scripts/install.sh" wasi node
  command -v npm >/dev/null || "$root/scripts/install.sh" npm
  cmp -s "$root/bench/race/wasm/package.json" "$build/npm/installed.json" && return
  echo "race: installing onnxruntime-web and TensorFlow.js in $build/npm" >&2
  install -D -m 644 "$root/bench/race/wasm/package.json" "$build/npm/package.json"
  npm install --silent --no-package-lock --ignore-scripts --prefix "$build/npm"
  cp "$build/npm/package.json" "$build/npm/installed.json"
}

install_peers
if [[ $arguments == *" --wasm "* ]]; then
  install_wasm_peers
  relaxed=OFF
  [[ $(option isa) == wasmrelaxedsimd ]] && relaxed=ON
  library=$build/wasm-relaxed-$relaxed/normpack.wasm
  project=("$root/bench/race/wasm" "${library%/*}" "-DNORMPACK_WASM_RELAXED_SIMD=$relaxed"
    --toolchain "$root/cmake/toolchains/wasi.cmake")
else
  compile "$root/bench/race/drivers" "$build/drivers" -DPEERS="$peers"
  library=$build/library/libnormpack.so
  project=("$root" "${library%/*}" -DBUILD_SHARED_LIBS=ON)
fi
[[ $(option library) || $arguments == *" --help "* ]] || compile "${project[@]}"

PYTHONPATH=$root/bench OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 \
  exec "$peers/bin/python" -P -m race --build "$build" --library "$library" "$@"
