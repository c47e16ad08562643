package dev.hotbay.collective.internal;

import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.UUID;

/**
 * The id that an application carries from rank 0 to the others.
 *
 * @param token names the ranks' meeting in the rendezvous folder, where no vendor's transport serves
 * @param transport the provider that made {@code vendorId}; empty if none did
 * @param vendorId that provider's id, in Base64
 */
record Ticket(String token, String transport, String vendorId) {
    private static final String MARK = "hotbay communicator 1";

    static Ticket issue(String transport, byte[] vendorId) {
        return new Ticket(
                UUID.randomUUID().toString(), transport, Base64.getEncoder().encodeToString(vendorId));
    }

    static Ticket parse(byte[] bytes) {
        List<String> fields = Rendezvous.split(new String(bytes, StandardCharsets.UTF_8));
        if (fields.size() != 5
                || !fields.getFirst().equals(MARK)
                || !fields.getLast().equals(MARK)) {
            throw new IllegalArgumentException(
                    "These " + bytes.length + " bytes are not a communicator's id. Pass all of what newId returned.");
        }
        return new Ticket(fields.get(1), fields.get(2), fields.get(3));
    }

    byte[] toBytes() {
        return Rendezvous.join(List.of(MARK, token, transport, vendorId, MARK)).getBytes(StandardCharsets.UTF_8);
    }
}
