package dev.hotbay.abi;

import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.ffm.CFunction;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every bound signature, struct layout and constant is what the compiler makes of the real header. */
class BindingsTest {
    @TempDir
    Path scratch;

    @ParameterizedTest
    @CsvSource({
        "PACKAGED, cuda.h cufile.h nccl.h",
        "OPENCL, CL/",
        "NVRTC, nvrtc.h",
        "ONNX_RUNTIME, onnxruntime",
        "HIP_6, hip/ hipfile.h nccl.h",
        "HIP_7, hip/ hipfile.h nccl.h",
        "ASCEND, acl/ hccl/"
    })
    void vendorBindingsMatch(Headers headers, String prefixes) throws Exception {
        List<Binding> bindings = new ArrayList<>();
        for (String prefix : prefixes.split(" ", -1)) {
            assertThat(Binding.of(prefix)).as("the bindings of %s", prefix).isNotEmpty();
            bindings.addAll(Binding.of(prefix));
        }
        bindings.removeIf(binding -> headers == Headers.HIP_6 && binding.needsHip7());
        check(headers, bindings);
    }

    @Test
    void allOtherBindingsMatchTheSystemsHeaders() throws Exception {
        List<Binding> others = new ArrayList<>(Binding.ALL);
        Stream.of("cuda.h", "cufile.h", "nccl.h", "CL/", "nvrtc.h", "onnxruntime", "hip", "acl/", "hccl/")
                .map(Binding::of)
                .forEach(others::removeAll);
        check(Headers.PACKAGED, others);
    }

    @Test
    void findsEachKindOfMistake() throws Exception {
        List<Claim> claims = new ArrayList<>(List.of(
                Claim.number("CUDA_ERROR_NOT_READY", 601),
                Claim.symbol("cuMemAlloc", "cuMemAlloc"),
                Claim.signature(CFunction.of("cuMemAlloc_v2", JAVA_INT, ADDRESS, JAVA_INT))));
        claims.addAll(Claim.layout(
                structLayout(JAVA_INT.withName("id"), JAVA_INT.withName("type")).withName("CUmemLocation")));

        assertThat(new Probe(Headers.PACKAGED, scratch).contradictions(List.of("cuda.h"), claims))
                .containsExactly(
                        "NUMBER((CUDA_ERROR_NOT_READY)) is 600, not 601",
                        "SYMBOL(cuMemAlloc) is cuMemAlloc_v2, not cuMemAlloc",
                        "SIGNATURE(cuMemAlloc_v2) is int4/4 of pointer int8/8, not int4/4 of pointer int4/4",
                        "MEMBER(CUmemLocation, id) is int4/4 at 4, not int4/4 at 0",
                        "MEMBER(CUmemLocation, type) is int4/4 at 0, not int4/4 at 4");
    }

    private void check(Headers headers, List<Binding> bindings) throws Exception {
        List<String> includes =
                bindings.stream().flatMap(b -> b.headers().stream()).distinct().toList();
        List<Claim> claims = bindings.stream().flatMap(b -> b.claims().stream()).toList();
        assertThat(new Probe(headers, scratch).contradictions(includes, claims)).isEmpty();
        System.out.println(claims.size() + " facts agree with " + includes + " of " + headers);
    }
}
