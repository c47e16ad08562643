package dev.hotbay.abi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.engine.onnx.internal.capi.Slot;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.CName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.GroupLayout;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A class that mirrors C declarations. */
record Binding(Class<?> type) {
    private static final String SOURCES = "/src/main/java/";

    /** Found in the sources, so a new binding fails here until its bundle is a dependency. */
    static final List<Binding> ALL = scan();

    static List<Binding> of(String headerPrefix) {
        return ALL.stream()
                .filter(binding -> binding.headers().getFirst().startsWith(headerPrefix))
                .toList();
    }

    static List<String> symbolsOf(String headerPrefix) {
        List<String> symbols = of(headerPrefix).stream()
                // hipRTC has HIP's folder of headers, and a library of its own.
                .filter(binding -> !binding.headers().contains("hip/hiprtc.h"))
                .flatMap(binding -> binding.symbols().stream())
                .toList();
        assertThat(symbols).as("the symbols bound from %s", headerPrefix).isNotEmpty();
        return symbols;
    }

    static Map<Field, Object> constants(Class<?> type) {
        Map<Field, Object> constants = new LinkedHashMap<>();
        for (Field field : type.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers())) {
                field.setAccessible(true);
                try {
                    constants.put(field, field.get(null));
                } catch (IllegalAccessException e) {
                    throw new AssertionError(e);
                }
            }
        }
        return constants;
    }

    /** Whether HIP 6 lacks what this binds. */
    boolean needsHip7() {
        return type.getSimpleName().equals("Hip7");
    }

    List<String> headers() {
        return Arrays.asList(type.getAnnotation(CHeader.class).value());
    }

    List<String> symbols() {
        return constants(type).values().stream()
                .filter(CFunction.class::isInstance)
                .map(function -> ((CFunction) function).name())
                .toList();
    }

    List<Claim> claims() {
        List<String> symbols = symbols();
        List<Claim> claims = new ArrayList<>();
        constants(type).forEach((field, value) -> {
            CName name = field.getAnnotation(CName.class);
            switch (value) {
                case CFunction function -> {
                    // A symbol without its version is allowed only as the fallback of the one with it.
                    String newer = function.name() + "_v2";
                    claims.add(Claim.symbol(function.name(), symbols.contains(newer) ? newer : function.name()));
                    claims.add(Claim.signature(function));
                }
                case Slot slot -> claims.addAll(Claim.slot(slot));
                case GroupLayout struct -> claims.addAll(Claim.layout(struct));
                case Number number ->
                    claims.add(Claim.number(name == null ? field.getName() : name.value(), number.longValue()));
                default -> {}
            }
        });
        return claims;
    }

    private static List<Binding> scan() {
        try (Stream<Path> files = Files.walk(Tools.ROOT.resolve("bundles"))) {
            List<Binding> bindings = new ArrayList<>();
            for (String file : files.map(Path::toString).sorted().toList()) {
                if (file.contains(SOURCES)
                        && file.endsWith(".java")
                        && Files.readString(Path.of(file)).contains("\n@CHeader(")) {
                    String name = file.substring(file.lastIndexOf(SOURCES) + SOURCES.length(), file.lastIndexOf('.'));
                    bindings.add(new Binding(Class.forName(name.replace('/', '.'))));
                }
            }
            return bindings;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (ClassNotFoundException e) {
            throw new AssertionError("Add the bundle of this binding to itests/abi/pom.xml.", e);
        }
    }
}
