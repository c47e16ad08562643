package dev.hotbay.internal.source;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.io.Writer;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** The entry point of a source file: the main method of its first class, or else of the class with the file's name. */
public final class MainMethod {
    private final Class<?> type;
    private final Method method;

    private MainMethod(Class<?> type, Method method) {
        this.type = type;
        this.method = method;
    }

    /**
     * Compiles a program, with this JVM's class path.
     *
     * @param diagnostics where the compiler's messages go
     * @throws IllegalArgumentException if the file does not compile, or is no program
     */
    public static MainMethod compile(Path file, Writer diagnostics) throws IOException, ClassNotFoundException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        if (compiler == null) {
            throw new IllegalStateException("Cannot run " + file + ": this Java runtime has no compiler. Use a JDK.");
        }
        CompilationUnitTree unit = parse(compiler, file);
        String prefix = unit.getPackage() == null ? "" : unit.getPackage().getPackageName() + ".";
        var loader = new SourceClassLoader(compiler, sourceRoot(file, prefix), file, diagnostics);
        if (!loader.compile(file)) {
            throw new IllegalArgumentException(file + ": compilation failed");
        }
        List<String> classes = unit.getTypeDecls().stream()
                .filter(ClassTree.class::isInstance)
                .map(tree -> ((ClassTree) tree).getSimpleName().toString())
                .toList();
        for (String name : classes) {
            if (name.equals(classes.getFirst()) || file.endsWith(name + ".java")) {
                Class<?> type = loader.loadClass(prefix + name);
                Optional<Method> main = find(type, String[].class).or(() -> find(type));
                if (main.isPresent()) {
                    return new MainMethod(type, main.get());
                }
            }
        }
        throw new IllegalArgumentException(
                file + ": no main method. Declare main() or main(String[]) in the file's first class.");
    }

    /**
     * Runs the program on this thread.
     *
     * @throws InvocationTargetException with what the program threw
     * @throws IllegalArgumentException if an instance is needed and cannot be made
     */
    public void invoke(List<String> arguments) throws InvocationTargetException {
        Thread.currentThread().setContextClassLoader(type.getClassLoader());
        Object[] parameters =
                method.getParameterCount() == 0 ? new Object[0] : new Object[] {arguments.toArray(String[]::new)};
        try {
            method.setAccessible(true);
            method.invoke(Modifier.isStatic(method.getModifiers()) ? null : newInstance(), parameters);
        } catch (ExceptionInInitializerError e) {
            throw new InvocationTargetException(e);
        } catch (NoSuchMethodException | InstantiationException | IllegalAccessException e) {
            throw new IllegalArgumentException(
                    "Cannot make an instance of " + type.getName()
                            + ". Give it a constructor without parameters, or make its main method static.",
                    e);
        }
    }

    private Object newInstance()
            throws NoSuchMethodException, InstantiationException, IllegalAccessException, InvocationTargetException {
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    /** Reads the declarations alone. A syntax error is left for the compilation to report. */
    private static CompilationUnitTree parse(JavaCompiler compiler, Path file) throws IOException {
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null)) {
            var task = (JavacTask) compiler.getTask(null, files, _ -> {}, null, null, List.of(new SourceFile(file)));
            return task.parse().iterator().next();
        }
    }

    private static Path sourceRoot(Path file, String packagePrefix) {
        Path absolute = file.toAbsolutePath().normalize();
        Path expected = Path.of(packagePrefix.replace('.', '/') + absolute.getFileName());
        if (!absolute.endsWith(expected)) {
            throw new IllegalArgumentException(file + ": to match its package, its path must end in " + expected + ".");
        }
        Path root = absolute;
        for (int level = 0; level < expected.getNameCount(); level++) {
            root = Objects.requireNonNull(root.getParent());
        }
        return root;
    }

    /** A main method may be inherited, from a class or an interface, and need not be public. */
    private static Optional<Method> find(Class<?> type, Class<?>... parameters) {
        Stream<Method> declared = Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .flatMap(owner -> Arrays.stream(owner.getDeclaredMethods()));
        return Stream.concat(declared, Arrays.stream(type.getMethods()))
                .filter(method -> method.getName().equals("main")
                        && method.getReturnType() == void.class
                        && !Modifier.isPrivate(method.getModifiers())
                        && Arrays.equals(method.getParameterTypes(), parameters))
                .findFirst();
    }
}
