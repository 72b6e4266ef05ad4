#!/bin/sh
# Stands in for java as java.sh does, but takes any plan, which it leaves in $plan.
# shellcheck disable=SC2034 # The behaviour reads $plan.
plan=$MMTK_PLAN
[ -n "$plan" ] && MMTK_PLAN=NAPS
script=$(readlink "$0")
# shellcheck source=/dev/null
. "${script%/*}/java.sh"
