# shellcheck shell=bash
# Sourced by the other scripts. Moves to the repository's root.

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." || exit

# shellcheck disable=SC2034
readonly build_packages=(
  g++ cmake ninja-build pkg-config libhwy-dev libfftw3-dev libtbb-dev libyaml-cpp-dev libhdf5-dev
  nlohmann-json3-dev libcli11-dev libfmt-dev libeigen3-dev librandom123-dev libudunits2-dev
  libxxhash-dev python3-dev python3-venv
)
readonly venv=build/venv

announce() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS" >&2; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

# Installs those of the named Debian packages that are not there yet.
install_missing() {
  command -v apt-get >/dev/null || die "this needs Debian or Ubuntu. Elsewhere, install $* and use CMake."
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  announce "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# Installs what the tests need, and sets llvm to the release of Clang that goes with them.
install_test_tools() {
  # Releases format differently. Every supported system ships this one.
  install_missing "${build_packages[@]}" libgtest-dev libgmock-dev clang-format-19
  # A machine that has a Slurm keeps its own.
  command -v sbatch >/dev/null || install_missing slurmctld slurmd slurm-client munge
  llvm=22 # its clang-tidy leaves system headers alone, and is faster by half
  apt-cache show "clang-tidy-$llvm" &>/dev/null || llvm=19
  install_missing {clang,clang-tidy,llvm}-"$llvm" {libclang-rt,libomp}-"$llvm"-dev
}

# Installs into the virtual environment, which it makes if need be.
pip_install() {
  [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# Builds in build/, with any further arguments passed to CMake.
build() {
  announce "Building"
  pip_install --constraint tests/constraints.txt nanobind scikit-build-core
  CMAKE_GENERATOR=Ninja cmake -S . -B build -UCMAKE_CUDA_ARCHITECTURES -DPERRIN_PYTHON=ON \
    -DPython_EXECUTABLE="$PWD/$venv/bin/python" "$@"
  cmake --build build --parallel "$(nproc)"
}

# Builds a target in build/sanitized, with ASan and UBSan.
build_sanitized() {
  announce "Building $1 with the sanitizers"
  CC=clang-$llvm CXX=clang++-$llvm cmake -S . -B build/sanitized -G Ninja -DPERRIN_SANITIZE=ON
  cmake --build build/sanitized --parallel "$(nproc)" --target "$1"
}

# Installs the Python package from what has been built, and leaves all three commands in build/.
# Any arguments are passed to pip.
install_package() {
  announce "Installing the Python package into $venv"
  pip_install --no-build-isolation --config-settings build-dir=build "$@" .
  ln -sf venv/bin/perrin-report venv/bin/perrin-import build/
}
