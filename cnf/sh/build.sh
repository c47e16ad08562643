# shellcheck shell=sh
# Building and testing a checkout.

build_stamp=$hotbay_root/launcher/target/built-from
build_lock=$hotbay_root/target/build.lock

# One line that changes when a file of the product is added, removed or edited, or the JDK changes.
fingerprint() (
    cd "$hotbay_root" || exit
    {
        cat "$JAVA_HOME/release"
        find pom.xml bnd.bnd LICENSE NOTICE bom bundles launcher \( -name target -o -path '*/src/test' \) -prune \
            -o -type f -printf '%p %s %T@\n'
    } | LC_ALL=C sort | cksum
)

is_built() {
    [ -f "$build_stamp" ] && [ "$(cat "$build_stamp")" = "$(fingerprint)" ]
}

# Old jars are unlinked, never overwritten, as a running JVM may have them open.
forget_build() {
    rm -rf "$build_stamp" "$hotbay_aot" "$hotbay_jar" "$hotbay_lib"
}

build() {
    ! is_built || return 0
    echo "hotbay: building (the first time takes a minute or two)" >&2
    sources=$(fingerprint)
    forget_build
    log=$hotbay_root/target/build.log
    if ! maven --quiet --projects launcher --also-make -Pstart-up-cache -Dmaven.test.skip=true package >"$log" 2>&1; then
        cat "$log" >&2
        fail 1 "the build failed."
    fi
    echo "$sources" >"$build_stamp"
}

build_if_changed() {
    [ -n "${HOTBAY_NO_BUILD:-}" ] || is_built || locked "$build_lock" build
}

build_emulators_if_wanted() {
    for argument; do
        case $argument in --emulate | --emulate=*)
            "$hotbay_root/itests/emulators/build.sh" >&2 </dev/null || fail 1 "the emulators did not build."
            return
            ;;
        esac
    done
    # One benchmark runs on an emulator, and says so itself if there is none.
    if [ "${1:-}" = bench ]; then
        "$hotbay_root/itests/emulators/build.sh" >/dev/null 2>&1 </dev/null || true
    fi
}

# A command that names an OpenCL device on a machine with no runtime gets the PoCL of the tests. So do the benchmarks,
# once that is installed.
install_opencl_if_wanted() {
    case " $* " in
    *" --device"[\ =]opencl*) ;;
    " bench "*) [ -f "$hotbay_cache/opencl/packages" ] || return 0 ;;
    *) return 0 ;;
    esac
    case "$* ${HOTBAY_JAVA_OPTS:-}" in *driver.opencl.library=*) return 0 ;; esac
    [ -z "${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-}$(ls /etc/OpenCL/vendors 2>/dev/null)" ] || return 0
    "$hotbay_root/cnf/setup/opencl.sh" </dev/null || fail 1 "PoCL could not be installed."
    export HOTBAY_JAVA_OPTS="-Dhotbay.set.driver.opencl.library=$hotbay_cache/opencl/lib ${HOTBAY_JAVA_OPTS:-}"
}

run_tests() {
    for argument; do
        shift
        case $argument in
        --full) export HOTBAY_TEST_FULL=1 ;;
        -D*) set -- "$@" "$argument" ;;
        -h | --help)
            echo "Usage: hotbay test [--full] [-DNAME=VALUE...]"
            echo "Runs every check. --full adds the large downloads and the full soak counts."
            return
            ;;
        *) fail 2 "Unknown option '$argument'. Usage: hotbay test [--full] [-DNAME=VALUE...]" ;;
        esac
    done
    for script in "$hotbay_root"/cnf/setup/*.sh; do
        # A tool that cannot be installed makes its tests skip, except in CI.
        "$script" </dev/null || [ "${CI:-}" != true ] || fail 1 "cnf/setup/${script##*/} failed."
    done
    locked "$build_lock" check_all "$@"
    echo "hotbay: all checks passed"
}

check_all() {
    sources=$(fingerprint)
    forget_build
    # The tests run ./hotbay on what this very build has made.
    export HOTBAY_NO_BUILD=1
    # Starting clean, as the type checks see only what is compiled. The root's target folder holds the lock.
    find "$hotbay_root" -path '*/target/classes' -prune -exec rm -rf {} +
    # Each start asks python3 for its wheels. A bare one answers far sooner than a version manager's shim.
    if python3 -m venv --clear --without-pip "$hotbay_root/target/python" 2>/dev/null; then
        export PATH="$hotbay_root/target/python/bin:$PATH"
    fi
    # Most tests keep one core busy, so two run at a time. Each module loads Error Prone anew, so the optimising compiler
    # would not repay its time, and each growth of the metaspace would cost a full collection.
    MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseParallelGC -XX:MetaspaceSize=2g -Xmn512m ${MAVEN_OPTS:-}" \
        maven --threads 2 -Pcheck,start-up-cache "$@" install || fail 1 "a check failed."
    echo "$sources" >"$build_stamp"
    "$hotbay_root/cnf/sh/check-examples" "$@" || fail 1 "a check of the examples failed."
    "$hotbay_root/cnf/sh/check-tutorial" || fail 1 "the tutorial does not work as it is written."
}
