package dev.hotbay.bench.internal.report;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a run found.
 *
 * @param setting the machine, the device and whatever else a reader needs in order to judge the figures
 */
public record Report(Map<String, String> setting, List<Result> results) {
    public String json() throws IOException {
        StringWriter text = new StringWriter();
        JsonFactory factory =
                JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
        try (JsonGenerator json = factory.createGenerator(text)) {
            json.writeStartObject();
            json.writeObjectFieldStart("setting");
            for (var entry : setting.entrySet()) {
                json.writeStringField(entry.getKey(), entry.getValue());
            }
            json.writeEndObject();
            json.writeArrayFieldStart("results");
            for (Result result : results) {
                write(json, result);
            }
            json.writeEndArray();
            json.writeEndObject();
        }
        return text.toString();
    }

    private static void write(JsonGenerator json, Result result) throws IOException {
        json.writeStartObject();
        json.writeStringField("suite", result.suite());
        json.writeStringField("case", result.name());
        json.writeStringField("unit", result.unit().symbol());
        write(json, "hotbay", "hotbay", result.shown(result.hotbay()));
        json.writeStringField("peer", result.peer().name());
        write(json, "peer_value", "peer", result.shown(result.peer()));
        json.writeObjectField("ratio", result.ratio());
        json.writeObjectField("target", result.target());
        json.writeBooleanField("emulated", result.emulated());
        json.writeObjectField("note", result.remark().isEmpty() ? null : result.remark());
        json.writeEndObject();
    }

    private static void write(JsonGenerator json, String median, String side, @Nullable Figure figure)
            throws IOException {
        json.writeObjectField(median, figure == null ? null : figure.median());
        if (figure != null) {
            json.writeFieldName(side + "_quartiles");
            json.writeArray(new double[] {figure.low(), figure.high()}, 0, 2);
            json.writeNumberField(side + "_samples", figure.samples());
            json.writeObjectField(side + "_heap_bytes", figure.heapBytes());
        }
    }
}
