package dev.hotbay.internal.source;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import org.jspecify.annotations.Nullable;

/**
 * Loads classes and resources from a source tree. A file is compiled when one of its classes is first needed, and into
 * memory, so that nothing is left to remove while the program's shutdown hooks still load classes.
 * The tree comes before the class path, here as for the compiler.
 */
final class SourceClassLoader extends URLClassLoader {
    private static final List<String> OPTIONS = List.of(
            "-proc:none", "-implicit:none", "-Xprefer:source", "-Xdiags:verbose", "-Xlint:deprecation,unchecked");

    private final JavaCompiler compiler;
    private final Path root;
    private final CodeSource origin;
    private final Writer diagnostics;

    /** By resource name, such as {@code com/example/App.class}. */
    private final Map<String, ByteArrayOutputStream> classFiles = new ConcurrentHashMap<>();

    SourceClassLoader(JavaCompiler compiler, Path root, Path program, Writer diagnostics) throws IOException {
        super(new URL[] {root.toUri().toURL()}, getSystemClassLoader());
        this.compiler = compiler;
        this.root = root;
        this.origin = new CodeSource(program.toUri().toURL(), (CodeSigner[]) null);
        this.diagnostics = diagnostics;
    }

    /** Compiles one file against the class path and the rest of the tree, and returns whether that succeeded. */
    boolean compile(Path file) {
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null)) {
            files.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of(root));
            return compiler.getTask(
                            diagnostics, new IntoMemory(files), null, OPTIONS, null, List.of(new SourceFile(file)))
                    .call();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot compile " + file, e);
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        Path source = classFiles.containsKey(resourceName(name)) ? null : sourceOf(name);
        if (source != null && !compile(source)) {
            throw new ClassNotFoundException(name + ", as " + source + " does not compile");
        }
        ByteArrayOutputStream classFile = classFiles.get(resourceName(name));
        return classFile == null
                ? getParent().loadClass(name)
                : defineClass(name, classFile.toByteArray(), 0, classFile.size(), origin);
    }

    /** A dollar sign may begin a nested class's name, or be part of the file's. */
    private @Nullable Path sourceOf(String className) {
        for (int end = className.length(); end > 0; end = className.lastIndexOf('$', end - 1)) {
            Path source = root.resolve(className.substring(0, end).replace('.', '/') + ".java");
            if (Files.isRegularFile(source)) {
                return source;
            }
        }
        return null;
    }

    @Override
    public @Nullable URL getResource(String name) {
        URL own = findResource(name);
        return own == null ? getParent().getResource(name) : own;
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
        List<URL> found = Collections.list(getParent().getResources(name));
        URL own = findResource(name);
        if (own != null) {
            found.addFirst(own);
        }
        return Collections.enumeration(found);
    }

    /** A program may read its own classes, to make a bundle of them. */
    @Override
    public @Nullable URL findResource(String name) {
        ByteArrayOutputStream classFile = classFiles.get(name);
        try {
            return classFile == null
                    ? super.findResource(name)
                    : URL.of(new URI("memory", name, null), new Serving(classFile.toByteArray()));
        } catch (URISyntaxException | MalformedURLException e) {
            throw new IllegalArgumentException(name, e);
        }
    }

    private static String resourceName(String className) {
        return className.replace('.', '/') + ".class";
    }

    private static final class Serving extends URLStreamHandler {
        private final byte[] bytes;

        Serving(byte[] bytes) {
            this.bytes = bytes;
        }

        @Override
        protected URLConnection openConnection(URL location) {
            return new URLConnection(location) {
                @Override
                public void connect() {}

                @Override
                public long getContentLengthLong() {
                    return bytes.length;
                }

                @Override
                public InputStream getInputStream() {
                    return new ByteArrayInputStream(bytes);
                }
            };
        }
    }

    private final class IntoMemory extends ForwardingJavaFileManager<JavaFileManager> {
        IntoMemory(JavaFileManager files) {
            super(files);
        }

        /** Hides a module declaration, as a named module could not read Hotbay on the class path. */
        @Override
        public @Nullable JavaFileObject getJavaFileForInput(Location location, String name, JavaFileObject.Kind kind)
                throws IOException {
            return location == StandardLocation.SOURCE_PATH && name.equals("module-info")
                    ? null
                    : super.getJavaFileForInput(location, name, kind);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String className, JavaFileObject.Kind kind, @Nullable FileObject sibling) {
            return new SimpleJavaFileObject(URI.create("memory:/class"), kind) {
                @Override
                public OutputStream openOutputStream() {
                    var bytes = new ByteArrayOutputStream();
                    classFiles.putIfAbsent(resourceName(className), bytes);
                    return bytes;
                }
            };
        }
    }
}
