#!/usr/bin/env bash
# Packs the tarball with both prebuilds and tests it as users meet it: installed in an empty folder,
# from git, on an emulated Arm CPU, and compiling the TensorRT addon with JetPack 5's tools.
# Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=scripts/toolchains.sh
source scripts/toolchains.sh
apt_install build-essential binutils ffmpeg git python3 qemu-user-static

KESTREL_TEST_JETPACK5=$(jetpack5_tools)
KESTREL_TEST_CUDA=$(cuda_toolkit)
KESTREL_TEST_TENSORRT=$(tensorrt_headers)
KESTREL_TEST_ARM64_GCC=$(prebuild_compiler arm64)
KESTREL_TEST_ARM64_NODE=$(arm64_node)
export KESTREL_TEST_JETPACK5 KESTREL_TEST_CUDA KESTREL_TEST_TENSORRT
export KESTREL_TEST_ARM64_GCC KESTREL_TEST_ARM64_NODE

npm run build:prebuilds
npx vitest run --config test/install/vitest.config.ts "$@"
