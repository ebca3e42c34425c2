#!/bin/bash
# Races normpack against XNNPACK, oneDNN, ONNX Runtime and PyTorch. See --help and
# docs/benchmarks.md. NORMPACK_PEERS is the conda prefix for the peers (default: build/peers).
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
peers=$(realpath -m "${NORMPACK_PEERS:-$root/build/peers}")
build=$root/build/race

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

install_peers
compile "$root/bench/race/drivers" "$build/drivers" -DPEERS="$peers"

library=()
if [[ " $* " != *" --library"[\ =]* ]]; then
  compile "$root" "$build/library" -DBUILD_SHARED_LIBS=ON
  library=(--library "$build/library/libnormpack.so")
fi

PYTHONPATH=$root/bench OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 \
  exec "$peers/bin/python" -P -m race --drivers "$build/drivers" "${library[@]}" "$@"
