# What the scripts in this folder share. Source it; do not run it.
# shellcheck shell=bash
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# shellcheck disable=SC2034  # Read by the scripts that source this file.
venv=$root/.cache/venv
script=tools/$(basename "$0")

say() {
    printf '%s: %s\n' "$script" "$*" >&2
}

fail() {
    say "$@"
    exit 1
}

misuse() {
    say "$* (see $script --help)"
    exit 2
}

# A script's opening comment is its help.
show_help() {
    sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
    exit 0
}

# Run a command, and show its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        fail "failed: $*"
    }
}

# configure DIR [CMAKE OPTION...]. A folder that is already set up keeps its generator.
configure() {
    CMAKE_GENERATOR=Ninja quietly cmake -S "$root" -B "$@"
}

# Set $program to ACCRETE_BIN, or else to build/accrete, brought up to date.
find_program() {
    program=${ACCRETE_BIN:-$root/build/accrete}
    if [[ -n ${ACCRETE_BIN:-} ]]; then
        [[ -f $program && -x $program ]] || fail "ACCRETE_BIN is '$program', which is not a program"
        return
    fi
    "$root/tools/install" build
    [[ -x $program ]] || say "building build/accrete"
    [[ -f $root/build/Makefile || -f $root/build/build.ninja ]] || configure "$root/build"
    quietly cmake --build "$root/build" --target accrete --parallel "$(nproc)"
}
