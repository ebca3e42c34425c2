#!/bin/bash
# The MPI and ONNX Runtime examples, built against the installed library.
# shellcheck source=test/embedding/common.sh
source "$(dirname "$0")/common.sh"

"$root/scripts/install.sh" libopenmpi-dev openmpi-bin clang-tidy-19
export CMAKE_EXPORT_COMPILE_COMMANDS=ON
build_default
build "$root/examples/mpi" mpi -DCMAKE_PREFIX_PATH="$PWD/static"

# TCP, as between machines, but on the loopback interface only.
mpirun=(mpirun.openmpi --timeout 120 --oversubscribe --mca plm isolated --mca pml ob1
  --mca btl "self,tcp" --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo)
((EUID != 0)) || mpirun+=(--allow-run-as-root)
# One rank, even shards, uneven shards, and more ranks than words.
for ranks_and_words in "1 1000" "4 128256" "3 50257" "5 3"; do
  read -r ranks words <<<"$ranks_and_words"
  logged "${mpirun[@]}" -n "$ranks" mpi/sharded_vocabulary "$words"
  passed "$(grep "words on $ranks ranks" log)"
done

# These projects are outside the build that scripts/lint.sh reads.
tidy() { logged clang-tidy-19 --quiet "$@"; }
tidy "$root/test/embedding/consumer/consumer.c" -- -std=c11 -isystem "$PWD/static/include"
tidy -p mpi "$root"/examples/mpi/*.c

if ! command -v micromamba >/dev/null; then
  echo "SKIPPED: the ONNX Runtime example, whose packages need micromamba on PATH"
  exit
fi
NORMPACK_PREFIX=$PWD/static logged "$root/examples/onnxruntime/run.sh" test
passed "ONNX Runtime's operators and three whole models match stock"
tidy -p "$root/build/onnxruntime/operators" "$root/examples/onnxruntime/operators.cc"
passed "clang-tidy on the consumer and the examples"
