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
    archive=$dist/$name-linux-$(uname -m).tar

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
    trim_engine
    cp -R "$hotbay_root/LICENSE" "$hotbay_root/NOTICE" "$hotbay_root/README.md" "$hotbay_root/CONTRIBUTING.md" "$hotbay_root/docs" "$home/"
    # What the manual links to.
    tar -C "$hotbay_root" --exclude=target -cf - examples itests/abi/README.md itests/emulators/README.md | tar -C "$home" -xf -
    "$hotbay_root/cnf/sh/make-start-up-cache" "$home/runtime/bin/java" "$home/lib/hotbay.jar" "$home/lib/jars" \
        "$home/lib/hotbay.aot"
    [ -f "$home/lib/hotbay.aot" ] || exit 1
    tar -C "$dist" --owner=0 --group=0 --numeric-owner -cf "$archive" "$name"
    gzip --keep "$archive" &
    if command -v xz >/dev/null; then
        # With no level of its own, so that XZ_OPT can give one.
        xz --keep --threads=0 "$archive"
    else
        echo "hotbay: xz is not installed, so there is no .tar.xz." >&2
    fi
    wait $!
    rm "$archive"
    echo "$home/bin/hotbay"
    for file in "$archive".*; do
        echo "$file ($(($(wc -c <"$file") / 1048576)) MiB)"
    done
}

# Leaves the ONNX engine with this platform's library alone, in one file that the command and the repository share.
# It is stored uncompressed, which xz packs better and the engine unpacks sooner.
trim_engine() {
    engine=$home/lib/jars/dev.hotbay.engine.onnx-$version.jar
    listed=$(find "$home/repository" -name "${engine##*/}")
    unpacked=$dist/engine
    mkdir "$unpacked"
    (cd "$unpacked" && "$JAVA_HOME/bin/jar" --extract --file "$engine")
    find "$unpacked/onnxruntime" -type d -name 'linux-*' ! -name "linux-$(uname -m | sed s/x86_64/x64/)" -prune \
        -exec rm -r {} +
    rm "$engine"
    "$JAVA_HOME/bin/jar" --create --no-compress --file "$engine" --manifest "$unpacked/META-INF/MANIFEST.MF" -C "$unpacked" .
    rm -r "$unpacked"
    sed -i -e "s/$(sha256 "$listed")/$(sha256 "$engine")/I" \
        -e "s/\"$(wc -c <"$listed")\"/\"$(wc -c <"$engine")\"/" "$home/repository/index.xml"
    ln -f "$engine" "$listed"
}

sha256() {
    sha256sum <"$1" | cut -d' ' -f1 | tr a-f A-F
}
