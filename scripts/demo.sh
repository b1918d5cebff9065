#!/usr/bin/env bash
# Sets everything up, renders an aerial scene, follows its walker, and leaves out/tracked.mp4.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
npx tsx examples/demo.ts "$@"
