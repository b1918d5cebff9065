#!/usr/bin/env bash
# Builds the portable CPU addons of the npm tarball, for x64 and arm64, on an x64 machine.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/toolchains.sh
source scripts/toolchains.sh

# A copy, because node-gyp starts by deleting build/.
stage=.cache/prebuild
rm -rf "$stage"
mkdir -p "$stage"
cp -r binding.gyp package.json native "$stage"

for target in x64:x86_64 arm64:aarch64; do
  arch=${target%:*}
  tools=$(prebuild_compiler "$arch")/bin/${target#*:}-conda-linux-gnu
  # The C++ library is linked in, since the target's may be older than the compiler's.
  CC=$tools-gcc CXX=$tools-g++ LDFLAGS='-static-libstdc++ -static-libgcc' JOBS=${JOBS:-max} \
    npm_config_nodedir=$(node -p 'path.join(process.execPath, "../..")') npm_config_loglevel=error \
    npx prebuildify --cwd "$stage" --out . --arch "$arch" --name kestrel --napi \
    --target "$(node -p process.versions.node)" --strip --strip-bin "$tools-strip"
  node --input-type=module -e \
    "(await import('./scripts/onnxruntime.js')).placeOnnxRuntime('$arch', 'prebuilds/linux-$arch')"
done
rm -rf "$stage"
