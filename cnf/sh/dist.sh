# shellcheck shell=sh
# The distribution: the jars, a Java runtime linked for them, and a start-up cache.

# What Hotbay needs, the compiler for "hotbay run App.java", and what applications commonly do.
dist_modules=java.base,java.logging,java.management,java.naming,java.net.http,java.sql,java.xml
dist_modules=$dist_modules,jdk.compiler,jdk.httpserver,jdk.incubator.vector,jdk.jcmd,jdk.jfr,jdk.management
dist_modules=$dist_modules,jdk.management.agent,jdk.unsupported,jdk.zipfs

make_distribution() {
    [ $# -eq 0 ] || fail 2 "hotbay dist takes no arguments. It writes the distribution under target/dist/."
    build_if_changed
    [ -n "${HOTBAY_NO_BUILD:-}" ] ||
        locked "$build_lock" maven --quiet --projects features --also-make -Dmaven.test.skip=true package >&2
    version=$(sed -n 's|^  <version>\(.*\)</version>$|\1|p' "$hotbay_root/pom.xml")
    dist=$hotbay_root/target/dist
    name=hotbay-$version
    home=$dist/$name
    archive=$dist/$name-linux-$(uname -m).tar.gz

    rm -rf "$dist"
    mkdir -p "$home/bin" "$home/lib" "$home/python"
    "$JAVA_HOME/bin/jlink" --add-modules "$dist_modules" --strip-java-debug-attributes --no-header-files \
        --no-man-pages --output "$home/runtime" >"$hotbay_root/target/jlink.log" 2>&1 ||
        fail 1 "jlink failed: $(cat "$hotbay_root/target/jlink.log")"
    cp "$hotbay_root/launcher/src/main/sh/hotbay" "$home/bin/"
    cp "$hotbay_root/launcher/src/main/sh/jvm.sh" "$hotbay_jar" "$home/lib/"
    cp "$hotbay_root/launcher/src/main/python/hotbay_attach.py" "$home/python/"
    cp -R "$hotbay_lib" "$home/lib/jars"
    cp -R "$hotbay_root/features/target/repository" "$hotbay_root/features/target/stacks" "$home/"
    cp -R "$hotbay_root/LICENSE" "$hotbay_root/NOTICE" "$hotbay_root/README.md" "$hotbay_root/docs" "$home/"
    # What the manual links to.
    tar -C "$hotbay_root" --exclude=target -cf - examples itests/abi/README.md itests/emulators/README.md | tar -C "$home" -xf -
    "$hotbay_root/cnf/sh/make-start-up-cache" "$home/runtime/bin/java" "$home/lib/hotbay.jar" "$home/lib/jars" \
        "$home/lib/hotbay.aot"
    [ -f "$home/lib/hotbay.aot" ] || exit 1
    tar -C "$dist" --owner=0 --group=0 --numeric-owner -czf "$archive" "$name"
    echo "$home/bin/hotbay"
    echo "$archive ($(($(wc -c <"$archive") / 1048576)) MiB)"
}
