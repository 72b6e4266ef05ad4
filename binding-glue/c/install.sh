#!/usr/bin/env bash
# Installs bibop.h, both libraries and bibop.pc under PREFIX.
set -euo pipefail

if (($# < 1 || $# > 2)) || [[ -z $1 || $1 == -* ]]; then
  echo "usage: $0 PREFIX [FOLDER]" >&2
  echo "It builds the libraries, unless FOLDER holds libbibop.a and libbibop.so." >&2
  exit 2
fi
here=$(dirname "$(realpath "$0")")
prefix=$(realpath --canonicalize-missing "$1")
built=${2-}
if [[ -z $built ]]; then
  target=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-$here/../../target}")
  (cd "$here" && cargo build --locked --release --package numagc-bibop --target-dir "$target")
  built=$target/release
fi

install -D --mode=644 --target-directory="$prefix/include" "$here/include/bibop.h"
install -D --mode=644 --target-directory="$prefix/lib" "$built/libbibop.a" "$built/libbibop.so"
install -D --mode=644 --target-directory="$prefix/lib/pkgconfig" "$here/bibop.pc"
