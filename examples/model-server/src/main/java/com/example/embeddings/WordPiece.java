package com.example.embeddings;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.filter.FilteringParserDelegate;
import com.fasterxml.jackson.core.filter.JsonPointerBasedFilter;
import com.fasterxml.jackson.core.filter.TokenFilter;
import java.io.IOException;
import java.io.InputStream;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The tokenizer of uncased BERT models. A special token in the text, such as {@code [SEP]}, is only text. */
final class WordPiece {
    private static final int UNKNOWN = 100;
    private static final int START = 101;
    private static final int END = 102;
    private static final int LONGEST_WORD = 100;

    private static final Pattern DROPPED = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Co}\\p{Mn}\\uFFFD&&[^\\t\\n\\r]]");

    /** Punctuation and ideographs, each of which is a word by itself. */
    private static final String SINGLE =
            "\\p{Punct}\\p{P}\\u3400-\\u4DBF\\u4E00-\\u9FFF\\uF900-\\uFAFF\\x{20000}-\\x{2FA1F}";

    private static final Pattern WORD = Pattern.compile("[" + SINGLE + "]|[^" + SINGLE + "\\s\\p{Z}]+");

    private final Map<String, Integer> vocabulary = new HashMap<>();

    /** Reads the vocabulary of a Hugging Face {@code tokenizer.json}. */
    WordPiece(InputStream json) throws IOException {
        try (JsonParser vocab = new FilteringParserDelegate(
                new JsonFactory().createParser(json),
                new JsonPointerBasedFilter("/model/vocab"),
                TokenFilter.Inclusion.ONLY_INCLUDE_ALL,
                false)) {
            for (JsonToken token = vocab.nextToken(); token != null; token = vocab.nextToken()) {
                if (token == JsonToken.VALUE_NUMBER_INT) {
                    vocabulary.put(vocab.currentName(), vocab.getIntValue());
                }
            }
        }
    }

    long[] encode(String text) {
        String plain =
                DROPPED.matcher(Normalizer.normalize(text, Normalizer.Form.NFD)).replaceAll("");
        List<Integer> ids = new ArrayList<>(List.of(START));
        WORD.matcher(plain).results().forEach(word -> ids.addAll(pieces(word.group())));
        ids.add(END);
        return ids.stream().mapToLong(Integer::longValue).toArray();
    }

    /** Takes the longest known piece, again and again. A word with no such split is unknown as a whole. */
    private List<Integer> pieces(String cased) {
        // Letter by letter, as String.toLowerCase treats a final sigma specially.
        int[] word = cased.codePoints().map(Character::toLowerCase).toArray();
        if (word.length > LONGEST_WORD) {
            return List.of(UNKNOWN);
        }
        List<Integer> ids = new ArrayList<>();
        for (int start = 0, end = word.length; start < word.length; ) {
            Integer id = vocabulary.get((start == 0 ? "" : "##") + new String(word, start, end - start));
            if (id != null) {
                ids.add(id);
                start = end;
                end = word.length;
            } else if (--end == start) {
                return List.of(UNKNOWN);
            }
        }
        return ids;
    }
}
