#!/bin/bash
# Runs the programs that windows.sh builds.
# shellcheck source=test/embedding/common.sh
source "$(dirname "$0")/common.sh"

"$root/test/embedding/windows.sh"
"$root/scripts/install.sh" wine wine64
export WINEPREFIX=$PWD/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml="
trap 'wineserver --wait' EXIT
for program in windows-{static,dll}/consumer_{c,cxx}.exe; do
  for isa in scalar sse2 avx2 avx512f; do
    NORMPACK_MAX_ISA=$isa logged wine "$program"
    passed "$program under Wine: $(tail -1 log | tr -d '\r')"
  done
done
