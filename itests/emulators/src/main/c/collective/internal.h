/* What the files of the collectives share. */
#pragma once

#include "comm.h"

#pragma GCC visibility push(hidden)

/* One rank's end of the shared memory that joins all ranks. */
struct link {
    struct fabric *fabric;
    int rank, size, device;
    bool aborted;
};

enum lane { COLLECTIVE_LANE, MESSAGE_LANE, LANES };

struct transfer {
    int peer;
    bool sending;
    unsigned char *bytes;
    size_t left;
};

/* EMU_TIMEOUT where the maker of the id has gone. */
int link_open(struct link *link, const void *id, size_t size);
void link_abort(struct link *link);
void link_close(struct link *link);
int link_joined(struct link *link, bool wait);
/* Makes all the transfers, in order for each peer and direction. It waits for ever unless aborted, and then gives
 * false. */
bool link_exchange(struct link *link, enum lane lane, struct transfer *transfers, size_t count);

void run_collective(struct link *link, const struct comm_call *call, unsigned char *send, unsigned char *receive);

size_t type_size(enum comm_type type);
/* Reduces `parts` arrays that lie `stride` bytes apart. */
void reduce(void *result, const unsigned char *first, size_t stride, int parts, size_t count, enum comm_type type,
            enum comm_reduction reduction);

#pragma GCC visibility pop
