# shellcheck shell=bash
# Source this from the checkout's root, on Debian or Ubuntu: it installs what is missing of the
# compiler, ffmpeg, Node and the npm packages, builds Kestrel and fetches the backbone.

# shellcheck source=scripts/toolchains.sh
source scripts/toolchains.sh
apt_install build-essential ca-certificates ffmpeg python3

# These systems' own Node can be too old, so a newer one may be kept in the checkout.
PATH=$PWD/.cache/node/node_modules/node-linux/bin:$PWD/.cache/node/node_modules/.bin:$PATH
if ! node -e 'process.exit(Number(!require("node:zlib").crc32))' 2>/dev/null || ! command -v npm >/dev/null; then
  command -v npm >/dev/null || apt_install npm
  architecture=$(node -p process.arch)
  npm install --no-save --ignore-scripts --prefix .cache/node \
    "node-linux@npm:node-linux-$architecture@20.20.2" npm@10 >&2
  hash -r
fi

if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
  npm ci >&2
  cp package-lock.json node_modules/.installed-lock.json
fi
npm run --silent build >&2
node dist/cli/main.js model pull >&2
