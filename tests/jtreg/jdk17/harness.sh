#!/usr/bin/env bash
# Installs the jtreg that JDK 17's tests need, and prints its command.
set -euo pipefail

"$(dirname "$0")/../../../ci/install" jtreg7 >&2
command -v jtreg
