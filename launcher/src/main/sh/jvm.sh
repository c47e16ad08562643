# shellcheck shell=sh
# How the hotbay command starts its JVM, the same in a checkout and in the distribution.
# The caller sets hotbay_java (the java program), hotbay_jar, hotbay_lib (the other jars' folder) and hotbay_aot.

# Replaces this shell with the JVM. Usage: hotbay_exec START_UP_CACHE_OPTION MAIN_CLASS ARGUMENT...
hotbay_exec() {
    cache_option=$1
    main_class=dev.hotbay.internal.cli.$2
    shift 2
    class_path=$hotbay_jar
    # A start-up cache fits one order only, which neither Java's own wildcard nor the user's locale would keep.
    for jar in $(cd "$hotbay_lib" && LC_ALL=C ls); do
        class_path=$class_path:$hotbay_lib/$jar
    done
    # The JVM logs to standard output, where --json allows nothing; a stale cache only costs time, and is not news.
    # HOTBAY_JAVA_OPTS is a list of words, and not of file patterns.
    set -f
    # shellcheck disable=SC2086
    exec "$hotbay_java" "$cache_option" \
        -Xlog:disable '-Xlog:all=warning,aot*=off,cds*=off,class+path=off:stderr' -XX:+DisplayVMOutputToStderr \
        --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow ${hotbay_modules:-} \
        ${hotbay_root:+"-Dhotbay.root=$hotbay_root"} ${TMPDIR:+"-Djava.io.tmpdir=$TMPDIR"} ${HOTBAY_JAVA_OPTS:-} \
        -cp "$class_path" "$main_class" "$@"
}

hotbay_run() {
    # In the C locale, as in most containers, Java can open no file whose name is not ASCII.
    case ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} in
    C | POSIX) if [ -n "${LC_ALL:-}" ]; then export LC_ALL=C.UTF-8; else export LC_CTYPE=C.UTF-8; fi ;;
    esac
    # With its input closed, the JVM would give that descriptor to one of its own files, and a shell would read that.
    (exec 3<&0) 2>/dev/null || exec </dev/null
    hotbay_modules=
    # The JVM announces an incubating module on standard error, so only the commands that may reduce get it.
    for argument; do
        case $argument in
        -*) continue ;;
        run | serve | verify) hotbay_modules=--add-modules=jdk.incubator.vector ;;
        esac
        break
    done
    for argument; do
        case $argument in *.[pP][yY]) hotbay_chain_signals && break ;; esac
    done
    if [ -f "$hotbay_aot" ]; then
        hotbay_exec "-XX:AOTCache=$hotbay_aot" Main "$@"
    fi
    hotbay_exec -Xshare:auto Main "$@"
}

# Python code such as faulthandler replaces the JVM's signal handlers, which is fatal unless libjsig chains them.
hotbay_chain_signals() {
    libjsig=${hotbay_java%/bin/java}/lib/libjsig.so
    # LD_PRELOAD cannot name a path with a space in it. The python bundle then keeps faulthandler off.
    case $libjsig in *' '*) return ;; esac
    if [ -f "$libjsig" ]; then
        export LD_PRELOAD="$libjsig${LD_PRELOAD:+:$LD_PRELOAD}"
    fi
}
