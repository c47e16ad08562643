# shellcheck shell=sh
# Finds JDK 25 and Maven, and takes conda-forge's where the machine has none.

hotbay_cache=${HOTBAY_CACHE:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/hotbay}

# Usage: fail STATUS MESSAGE
fail() {
    printf 'hotbay: %s\n' "$2" >&2
    exit "$1"
}

# Runs a command under the lock file named first, since several ranks may start at once.
locked() (
    mkdir -p "${1%/*}"
    exec 9>"$1"
    shift
    flock 9
    # The subshell keeps the lock from any process that the command leaves running.
    ("$@") 9>&-
)

# Usage: from_conda FOLDER PACKAGE. The prefix has no use until its marker is there.
from_conda() {
    [ ! -f "$1/.installed" ] || return 0
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    echo "hotbay: installing $2 from conda-forge into $1" >&2
    rm -rf "$1"
    "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2" >&2 </dev/null &&
        touch "$1/.installed"
}

is_jdk_25() {
    [ -x "$1/bin/javac" ] && grep -qs '^JAVA_VERSION="25[."+-]' "$1/release"
}

# Sets JAVA_HOME.
find_jdk() {
    for candidate in "${JAVA_HOME:-}" /usr/lib/jvm/*25* /usr/lib64/jvm/*25* /usr/java/*25* /opt/java/* /opt/*jdk*25* \
        "${HOME:-}"/.sdkman/candidates/java/25* "${HOME:-}"/.jdks/*25* "${CONDA_PREFIX:-}/lib/jvm"; do
        if is_jdk_25 "$candidate"; then
            export JAVA_HOME="$candidate"
            return
        fi
    done
    candidate=$(readlink -f "$(command -v javac)" 2>/dev/null) || true
    candidate=${candidate%/bin/javac}
    if ! is_jdk_25 "$candidate"; then
        locked "$hotbay_cache/jdk.lock" from_conda "$hotbay_cache/jdk" openjdk=25 ||
            fail 1 "JDK 25 is needed: install Temurin 25 or your system's openjdk-25-jdk, or set JAVA_HOME to one."
        candidate=$hotbay_cache/jdk/lib/jvm
    fi
    export JAVA_HOME="$candidate"
}

# Runs Maven in the checkout.
maven() (
    if ! mvn=$(command -v mvn); then
        locked "$hotbay_cache/maven.lock" from_conda "$hotbay_cache/maven" maven=3 ||
            fail 1 "Maven is needed: install Maven 3.8 or later, so that mvn is on the PATH."
        mvn=$hotbay_cache/maven/bin/mvn
    fi
    cd "$hotbay_root" && "$mvn" --batch-mode --no-transfer-progress "$@" </dev/null
)
