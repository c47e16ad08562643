package dev.hotbay.abi;

import dev.hotbay.engine.onnx.internal.capi.Slot;
import dev.hotbay.ffm.CFunction;
import java.lang.foreign.AddressLayout;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.PaddingLayout;
import java.lang.foreign.SequenceLayout;
import java.lang.foreign.StructLayout;
import java.lang.foreign.UnionLayout;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;

/**
 * Something that Java code believes about a header.
 *
 * @param question an expression over {@code shapes.hpp}, which gives text
 * @param answer the text that it must give
 */
record Claim(String question, String answer) {
    static Claim number(String expression, long value) {
        return new Claim("NUMBER((" + expression + "))", Long.toString(value));
    }

    /** A header may turn a name into another symbol, which a binding has to follow. */
    static Claim symbol(String name, String symbol) {
        return new Claim("SYMBOL(" + name + ")", symbol);
    }

    static Claim signature(CFunction function) {
        StringBuilder text = new StringBuilder(
                function.descriptor().returnLayout().map(Claim::shape).orElse("void") + " of");
        function.descriptor()
                .argumentLayouts()
                .forEach(layout -> text.append(' ').append(shape(layout)));
        return new Claim("SIGNATURE(" + function.name() + ")", text.toString());
    }

    /** Where a function's pointer is in its table, and what it takes and returns. */
    static List<Claim> slot(Slot slot) {
        String member = slot.table() + ", " + slot.function().name();
        return List.of(
                new Claim("MEMBER(" + member + ")", "pointer at " + slot.index() * Long.BYTES),
                new Claim("SLOT(" + member + ")", signature(slot.function()).answer()));
    }

    static List<Claim> layout(GroupLayout struct) {
        String type = struct.name().orElseThrow(() -> new AssertionError(struct + " is not named as its C type."));
        List<Claim> claims = new ArrayList<>(List.of(new Claim("shape<" + type + ">()", shape(struct))));
        addMembers(claims, type, "", struct, 0);
        return claims;
    }

    /** Of a variadic function, only the fixed parameters can be compared. */
    boolean agreesWith(String actual) {
        return actual.endsWith(" ...")
                ? (answer + " ").startsWith(actual.substring(0, actual.length() - "...".length()))
                : answer.equals(actual);
    }

    private static void addMembers(List<Claim> claims, String type, String prefix, GroupLayout group, long start) {
        long offset = start;
        for (MemoryLayout member : group.memberLayouts()) {
            if (!(member instanceof PaddingLayout)) {
                String path = prefix + member.name().orElseThrow();
                claims.add(new Claim("MEMBER(" + type + ", " + path + ")", shape(member) + " at " + offset));
                if (member instanceof GroupLayout inner) {
                    addMembers(claims, type, path + ".", inner, offset);
                }
            }
            offset += group instanceof StructLayout ? member.byteSize() : 0;
        }
    }

    private static String shape(MemoryLayout layout) {
        String extent = layout.byteSize() + "/" + layout.byteAlignment();
        return switch (layout) {
            case AddressLayout _ -> "pointer";
            case SequenceLayout array -> shape(array.elementLayout()) + "[" + array.elementCount() + "]";
            case UnionLayout _ -> "union" + extent;
            case StructLayout _ -> "struct" + extent;
            case ValueLayout.OfFloat _, ValueLayout.OfDouble _ -> "float" + extent;
            default -> "int" + extent;
        };
    }
}
