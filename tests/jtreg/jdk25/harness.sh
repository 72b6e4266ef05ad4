#!/usr/bin/env bash
# Usage: harness.sh WORK
# Unpacks the jtreg that JDK 25's tests need in WORK, and prints its command.
set -euo pipefail

"$(dirname "$0")/../../../ci/unpack-from-debian-13" jtreg8 "$1/jtreg8"
echo "$1/jtreg8/usr/share/jtreg/bin/jtreg"
