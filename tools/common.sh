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

# Bring build/accrete up to date.
build_program() {
    "$root/tools/install" build
    [[ -x $root/build/accrete ]] || say "building build/accrete"
    [[ -f $root/build/CMakeCache.txt ]] || configure "$root/build" -DACCRETE_TESTS=OFF
    quietly cmake --build "$root/build" --target accrete --parallel "$(nproc)"
}
