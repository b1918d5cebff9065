#!/usr/bin/env bash
# Builds a plan of every graph of every model with TensorRT for RTX, which needs no GPU: the shipped
# models, and each kind of checkpoint with random weights. docs/jetson.md says what that proves.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=scripts/toolchains.sh
source scripts/toolchains.sh

builder=$(tensorrt_rtx_python)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

PYTHONPATH=models "${KESTREL_PYTHON:-.venv/bin/python}" -B test/checkpoint/official.py "$work"
npx tsx test/model/export-graphs.ts "$work" models/*.safetensors "$work"/*.pth
"$builder" test/model/build_plans.py "$work"/*.onnx
