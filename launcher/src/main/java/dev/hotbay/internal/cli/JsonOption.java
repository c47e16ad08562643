package dev.hotbay.internal.cli;

import picocli.CommandLine.Option;

/** The option of the commands whose result another program can read. */
final class JsonOption {
    private boolean wanted;

    @Option(names = "--json", description = "Prints one JSON document on standard output, and nothing else there.")
    void want(boolean json) {
        wanted = json;
        if (json) {
            Terminal.reserveOutput();
        }
    }

    boolean wanted() {
        return wanted;
    }
}
