package dev.hotbay.safetensors.internal.format;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import dev.hotbay.shared.text.Text;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;

/** Streams one JSON object within the limits, and words the parser's complaints for a user. */
final class Json {
    /** Longer documents are read twice: first keeping nothing, so that one past a limit is refused in little memory. */
    static final long TWO_PASS_BYTES = 4 << 20;

    // A symbol table would only slow down names that never repeat, and thread-local buffers would outlive the bundle.
    static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS) // Python writes NaN into an index's metadata.
            .recyclerPool(JsonRecyclerPools.nonRecyclingPool())
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Limit.DEPTH.max())
                    .maxNameLength(Limit.NAME_LENGTH.max())
                    .maxStringLength(Limit.TEXT_LENGTH.max())
                    .build())
            .build();

    private static final int READ_AHEAD = 128 << 10;

    /** Reads the members of an object, up to and with its closing brace. */
    interface Members {
        void read(JsonParser parser) throws IOException;
    }

    private Json() {}

    static void readObject(InputStream bytes, Charset charset, String what, Members members) {
        // The decoder, unlike the charset, reports bad bytes instead of replacing them.
        try (Reader text = new InputStreamReader(new BufferedInputStream(bytes, READ_AHEAD), charset.newDecoder());
                JsonParser parser = FACTORY.createParser(text)) {
            JsonToken first = parser.nextToken();
            if (first != JsonToken.START_OBJECT) {
                throw new Malformed(what + (first == null ? " is empty" : " is not a JSON object"));
            }
            members.read(parser);
            var padding = new Padding(what);
            parser.releaseBuffered(padding);
            text.transferTo(padding);
        } catch (StreamConstraintsException e) {
            throw pastLimit(e);
        } catch (JsonEOFException e) {
            throw new Malformed(what + " ends in the middle of its JSON");
        } catch (JsonProcessingException e) {
            JsonLocation at = e.getLocation();
            String place = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
            String complaint =
                    String.valueOf(e.getOriginalMessage()).split(" \\((start marker|for \\w+ starting)", 2)[0];
            throw new Malformed(what + " is not valid JSON" + place + " (" + Text.printable(complaint, 160) + ")");
        } catch (CharacterCodingException e) {
            throw new Malformed(what + " is not valid " + charset.name() + " text");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Refuses half a surrogate pair, which JSON can spell but UTF-8 cannot. */
    static String unicode(String text) {
        for (int at = 0; at < text.length(); ) {
            int codePoint = text.codePointAt(at);
            if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
                throw new Malformed("the text " + Malformed.quote(text) + " is not valid Unicode");
            }
            at += Character.charCount(codePoint);
        }
        return text;
    }

    /** Jackson tells its constraints apart only by their messages. */
    private static Malformed pastLimit(StreamConstraintsException e) {
        String message = String.valueOf(e.getOriginalMessage());
        if (message.contains("getMaxNestingDepth")) {
            return Limit.DEPTH.exceeded();
        }
        if (message.contains("getMaxNameLength")) {
            return Limit.NAME_LENGTH.exceeded();
        }
        if (message.contains("getMaxStringLength")) {
            return Limit.TEXT_LENGTH.exceeded();
        }
        return new Malformed("it holds a number of far too many digits");
    }

    /** Takes what follows the object, which writers pad with spaces, line ends or zero bytes. */
    private static final class Padding extends Writer {
        private final String what;

        Padding(String what) {
            this.what = what;
        }

        @Override
        public void write(char[] text, int offset, int length) {
            for (int at = offset; at < offset + length; at++) {
                if (text[at] != 0 && !Character.isWhitespace(text[at])) {
                    throw new Malformed(what + " goes on after the end of its JSON object");
                }
            }
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    }
}
