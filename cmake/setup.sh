#!/usr/bin/env bash
# Installs what building and testing need and this machine lacks, and says what it installs.
#
#     cmake/setup.sh BUILD_DIR [test|lint|sanitize]
#
# Only apt's packages go outside BUILD_DIR. BUILD_DIR/env.sh then puts the tools on PATH.
set -euo pipefail

mkdir -p "$1"
build=$(cd "$1" && pwd)
purpose=${2:-build}

say() { echo "setup: $*"; }
die() { echo "setup: error: $*" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

# Each way of getting MLIR sets `prefix` to the folder that holds its bin/ and lib/.
use_mlir_dir() {
  [[ -n ${MLIR_DIR:-} ]] || return 1
  [[ -f $MLIR_DIR/MLIRConfig.cmake ]] || die "MLIR_DIR is $MLIR_DIR, which has no MLIRConfig.cmake"
  prefix=$(cd "$MLIR_DIR/../../.." && pwd)
}

use_apt() {
  has apt-get || return 1
  local package missing=() wanted=(
    libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools clang-22 lld-22 zlib1g-dev libzstd-dev
    libedit-dev libcurl4-openssl-dev g++ cmake ninja-build libgtest-dev python3-dev python3-venv git)
  [[ $purpose != lint ]] || wanted+=(clang-format-22 clang-tidy-22)
  [[ $purpose != sanitize ]] || wanted+=(libclang-rt-22-dev)
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  if ((${#missing[@]})); then
    say "installing with apt: ${missing[*]}"
    { apt_get update && apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null; } ||
      { say "apt cannot install them"; return 1; }
  fi
  prefix=/usr/lib/llvm-22
}

use_conda() {
  local client wanted=(mlir=22.1 clangxx=22.1 lld=22.1 clang-tools=22.1 compiler-rt=22.1
                       zlib zstd libxml2-devel cmake ninja gtest python=3.12)
  prefix=$build/conda
  [[ ! -f $prefix/complete ]] || return 0
  for client in micromamba mamba conda; do
    has $client || continue
    say "installing from conda-forge into $prefix: ${wanted[*]}"
    rm -rf "$prefix"
    $client create -y -p "$prefix" --override-channels -c conda-forge "${wanted[@]}" &&
      touch "$prefix/complete" && return
  done
  return 1
}

# A machine that once needed conda-forge does not try apt again.
use_mlir_dir || { [[ ! -f $build/conda/complete ]] && use_apt; } || use_conda ||
  die "cannot get MLIR 22 from apt or conda-forge; set MLIR_DIR to its lib/cmake/mlir folder"
PATH=$prefix/bin:$prefix/libexec/llvm:$PATH

has_toolkit() {
  local root
  for root in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda \
              "$(has ptxas && dirname "$(dirname "$(realpath "$(command -v ptxas)")")")"; do
    [[ -x $root/bin/ptxas && -f $root/nvvm/libdevice/libdevice.10.bc ]] && return
  done
  return 1
}

wheels=(numpy pytest nanobind scikit-build-core 'lit>=18')
has cmake && has ninja || wheels+=(cmake ninja)
[[ $purpose != lint ]] || wheels+=(ruff==0.17.8 mypy==2.5.0)
# The simulator is tested on Triton's PTX too.
[[ $purpose != test ]] || wheels+=(triton==3.6.0)
has_toolkit || wheels+=('nvidia-cuda-nvcc==13.0.*' 'nvidia-nvvm==13.0.*' 'nvidia-cuda-runtime==13.0.*')

venv=$build/venv
if [[ ! -x $venv/bin/pip ]]; then
  say "making a Python environment in $venv"
  "${PYTHON:-python3}" -m venv "$venv" || die "this needs Python 3.11 or later, with venv"
fi
missing=()
for wheel in "${wheels[@]}"; do
  grep -qsxF "$wheel" "$venv/installed" || missing+=("$wheel")
done
if ((${#missing[@]})); then
  say "installing with pip into $venv: ${missing[*]}"
  "$venv/bin/pip" install -q --disable-pip-version-check "${missing[@]}"
  printf '%s\n' "${missing[@]}" >>"$venv/installed"
fi
# The compiler looks for NVIDIA's wheels beside its own lib/.
for wheel in "$venv"/lib/python*/site-packages/nvidia; do
  [[ ! -d $wheel ]] || ln -sfn "$wheel" "$build/nvidia"
done

{
  printf 'export PATH=%q:"$PATH"\n' "$build/bin:$venv/bin:$prefix/bin:$prefix/libexec/llvm"
  printf 'export CMAKE_PREFIX_PATH=%q TILE_BUILD_DIR=%q\n' "$prefix" "$build"
  [[ ! -x $prefix/bin/clang++ ]] ||
    printf ': "${CC:=%s}" "${CXX:=%s}"; export CC CXX\n' "$prefix/bin/clang" "$prefix/bin/clang++"
} >"$build/env.sh"
