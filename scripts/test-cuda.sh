#!/usr/bin/env bash
# Compares the CUDA crop with the CPU's on this machine's GPU, in every pixel format, launched plainly
# and from a captured CUDA graph; then again under compute-sanitizer.
# It needs only nvcc: no Node, CMake or TensorRT. Arguments go to nvcc; --build-only runs nothing.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/local/cuda/bin

run=true
if [[ ${1-} == --build-only ]]; then
  run=false
  shift
fi

# Machine code for the Jetsons, and PTX for any other GPU.
targets=(-gencode 'arch=compute_87,code=sm_87' -gencode 'arch=compute_75,code=compute_75')
if [[ $(nvcc --list-gpu-code) == *sm_72* ]]; then
  targets+=(-gencode 'arch=compute_72,code=sm_72')
fi

mkdir -p build-cuda
nvcc -std=c++17 -O2 -lineinfo -Inative "${targets[@]}" "$@" -o build-cuda/cuda-test \
  native/test/cuda_test.cc native/cuda/{crop.cu,cuda_device.cc,stream.cc} \
  native/core/{batch,image,sampler,semaphore,thread_pool,worker}.cc native/cpu/{cpu_device,crop}.cc -lpthread

if $run; then
  build-cuda/cuda-test
  for tool in memcheck initcheck; do
    compute-sanitizer --tool "$tool" --error-exitcode 1 build-cuda/cuda-test
  done
fi
