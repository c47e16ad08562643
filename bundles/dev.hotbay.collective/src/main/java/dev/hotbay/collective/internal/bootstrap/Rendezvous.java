package dev.hotbay.collective.internal.bootstrap;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** How ranks talk before they have a transport. */
interface Rendezvous {
    /** Gives every rank all ranks' messages, in rank order. */
    List<String> exchange(String message);

    /** Packs texts into one, whatever characters they hold. */
    static String join(List<String> texts) {
        return texts.stream()
                .map(text -> text.replace("%", "%25").replace("\n", "%0A"))
                .collect(Collectors.joining("\n"));
    }

    /** Undoes {@link #join}. */
    static List<String> split(String joined) {
        return Arrays.stream(joined.split("\n", -1))
                .map(text -> text.replace("%0A", "\n").replace("%25", "%"))
                .toList();
    }
}
