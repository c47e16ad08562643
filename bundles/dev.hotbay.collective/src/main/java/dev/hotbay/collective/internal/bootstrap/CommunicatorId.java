package dev.hotbay.collective.internal.bootstrap;

import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.UUID;

/**
 * The id that an application carries from rank 0 to the others.
 *
 * @param token names the communicator's files in the rendezvous folder
 * @param transport the provider that made {@code vendorId}; empty if none did
 * @param vendorId that provider's id, in Base64
 */
record CommunicatorId(String token, String transport, String vendorId) {
    private static final String MARK = "hotbay communicator 1";

    static CommunicatorId issue(String transport, byte[] vendorId) {
        return new CommunicatorId(
                UUID.randomUUID().toString(), transport, Base64.getEncoder().encodeToString(vendorId));
    }

    static CommunicatorId parse(byte[] bytes) {
        List<String> fields = Rendezvous.split(new String(bytes, StandardCharsets.UTF_8));
        if (fields.size() != 5
                || !fields.getFirst().equals(MARK)
                || !fields.getLast().equals(MARK)) {
            throw new IllegalArgumentException(
                    "These " + bytes.length + " bytes are not a communicator's id. Pass all of what newId returned.");
        }
        return new CommunicatorId(fields.get(1), fields.get(2), fields.get(3));
    }

    byte[] toBytes() {
        return Rendezvous.join(List.of(MARK, token, transport, vendorId, MARK)).getBytes(StandardCharsets.UTF_8);
    }
}
