#!/usr/bin/env bash
# The C++ code on its own: its format, the ONNX Runtime function table, and the core's tests under
# the address, undefined-behaviour and thread sanitizers.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=scripts/toolchains.sh
source scripts/toolchains.sh
apt_install g++ libgtest-dev clang-format

clang-format --dry-run --Werror native/*/*.{h,cc,cu}

compile=(g++ -std=c++17 -Wall -Wextra -Werror -Inative)
headers=$(onnxruntime_headers)
"${compile[@]}" -fsyntax-only -isystem "$headers" native/test/ort_table_check.cc

mapfile -t sources < <(node -p 'require("./native/sources.json").shared.join("\n")')
mkdir -p build-test
for sanitizers in address,undefined,float-cast-overflow thread; do
  "${compile[@]}" -O1 -g "-fsanitize=$sanitizers" -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS \
    native/test/core_test.cc "${sources[@]}" -lgtest -lgtest_main -pthread -o build-test/core-test
  build-test/core-test --gtest_brief=1
done
