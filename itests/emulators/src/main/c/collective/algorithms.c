/* Each collective as exchanges between all ranks. Ranks that disagree hang or get wrong data, as they would on
 * hardware. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 64 << 10 };

struct plan {
    struct transfer transfers[2 * COMM_MAX_RANKS];
    size_t count;
};

static void plan(struct plan *plan, bool sending, int peer, unsigned char *bytes, size_t size) {
    plan->transfers[plan->count++] = (struct transfer){peer, sending, bytes, size};
}

/* A chunk is sent before its result is written, so the operation may be in place. */
static void run_reduction(struct link *link, const struct comm_call *call, unsigned char *send,
                          unsigned char *receive) {
    size_t width = type_size(call->type), total = call->count * width;
    unsigned char *parts = malloc((size_t)CHUNK_BYTES * link->size);
    if (parts == NULL)
        abort();
    bool receiving = call->verb != REDUCE || call->peer == link->rank;
    for (size_t done = 0; done < total; done += CHUNK_BYTES) {
        size_t size = total - done < CHUNK_BYTES ? total - done : CHUNK_BYTES;
        struct plan chunk = {0};
        for (int peer = 0; peer < link->size; peer++) {
            if (call->verb != REDUCE || call->peer == peer)
                plan(&chunk, true, peer, send + done + (call->verb == REDUCE_SCATTER ? peer * total : 0), size);
            if (receiving)
                plan(&chunk, false, peer, parts + (size_t)peer * CHUNK_BYTES, size);
        }
        if (!link_exchange(link, COLLECTIVE_LANE, chunk.transfers, chunk.count))
            break;
        if (receiving)
            reduce(receive + done, parts, CHUNK_BYTES, link->size, size / width, call->type, call->reduction);
    }
    free(parts);
}

void run_collective(struct link *link, const struct comm_call *call, unsigned char *send, unsigned char *receive) {
    if (call->verb == ALL_REDUCE || call->verb == REDUCE || call->verb == REDUCE_SCATTER) {
        run_reduction(link, call, send, receive);
        return;
    }
    unsigned char token = 0;
    size_t part = call->count * type_size(call->type);
    bool rooted = call->verb == BROADCAST || call->verb == SCATTER;
    bool split = call->verb == SCATTER || call->verb == ALL_TO_ALL;
    struct plan all = {0};
    for (int peer = 0; peer < link->size; peer++) {
        if (call->verb == BARRIER) {
            plan(&all, true, peer, &token, 1);
            plan(&all, false, peer, &token, 1);
            continue;
        }
        if (!rooted || call->peer == link->rank)
            plan(&all, true, peer, send + (split ? peer * part : 0), part);
        if (!rooted || call->peer == peer)
            plan(&all, false, peer, receive + (rooted ? 0 : peer * part), part);
    }
    link_exchange(link, COLLECTIVE_LANE, all.transfers, all.count);
}
