#!/usr/bin/env bash
# Sets everything up and runs the tests. Those whose data or tools cannot be had say so and are skipped.
# The first run installs 6 GB of PyTorch. Without it, `npm test` runs all that needs no Python.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
apt_install xz-utils gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good \
  python3-gi gir1.2-gst-rtsp-server-1.0 mosquitto mosquitto-clients
# Ubuntu has Chromium only as a snap.
if grep -qx ID=debian /etc/os-release; then apt_install chromium; fi

python=${KESTREL_PYTHON:-.venv/bin/python}
if [[ -z ${KESTREL_PYTHON:-} ]] && python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  apt_install python3-venv
  models/train/run --help >/dev/null
  "$python" -m pip install --quiet --requirement test/requirements.txt
  # Its own list would put a second OpenCV over the trainer's.
  "$python" -m pip install --quiet --no-deps trackeval==1.3.0
  # Apart from the rest, since it needs older libraries than the trainer's.
  if [[ ! -d .cache/datumaro ]]; then
    "$python" -m pip install --quiet --no-warn-conflicts --target .cache/datumaro datumaro==1.13.12
  fi
fi

if [[ -x $python ]]; then
  "$python" -m pytest --quiet
else
  echo "Skipped the trainer's tests, which need Python 3.11."
fi
npm test
