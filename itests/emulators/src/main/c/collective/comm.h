/* Communicators between processes, for NCCL, RCCL and HCCL alike. Functions give what those of the core give. */
#pragma once

#include "../core/emu.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

#define COMM_MAX_RANKS 16

enum comm_type { I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, F8_E4M3, F8_E5M2, NO_TYPE };
enum comm_reduction { SUM, PRODUCT, MAXIMUM, MINIMUM, AVERAGE, NO_REDUCTION };
enum comm_verb {
    ALL_REDUCE,
    REDUCE,
    BROADCAST,
    ALL_GATHER,
    REDUCE_SCATTER,
    SCATTER,
    ALL_TO_ALL,
    BARRIER,
    SEND,
    RECEIVE
};

struct comm_call {
    enum comm_verb verb;
    const void *send;
    const void *receive;
    /* Elements in one rank's part. */
    size_t count;
    enum comm_type type;
    enum comm_reduction reduction;
    /* The root, or the other end of a send or a receive. */
    int peer;
};

/* A call that has been checked, with its stream and its memory found. */
struct comm_operation {
    struct comm_call call;
    struct comm *comm;
    void *stream;
    struct emu_span send, receive;
};

/* What a vendor's communicator needs beside the common part. */
struct comm_extra {
    bool non_blocking, finalized, initializing;
    int error, polls_left;
    unsigned launches;
    struct comm_operation *deferred;
    size_t deferred_count;
    /* The thread that is inside a call or a group, and how many times over. */
    const void *user;
    int uses;
    void *last_stream;
};

int comm_new_id(void *id, size_t size);
/* Registers with the other ranks, and does not wait for them. */
int comm_join(struct comm **comm, const void *id, size_t id_size, int size, int rank);
/* EMU_NOT_READY until every rank has joined, then EMU_ALREADY_REGISTERED if two of them share a device. */
int comm_joined(struct comm *comm, bool wait);
int comm_check(const struct comm *comm);
int comm_rank(const struct comm *comm);
int comm_size(const struct comm *comm);
int comm_device(const struct comm *comm);
struct comm_extra *comm_extra(struct comm *comm);
bool comm_idle(struct comm *comm);
/* Whether a free in this process is waiting for a device that has a collective queued. */
bool comm_holds_up_a_free(void);

int comm_prepare(struct comm_operation *operation, struct comm *comm, struct comm_call call, void *stream);
/* Queues a group: its collectives in order, then all of its sends and receives at once. */
int comm_submit(const struct comm_operation *operations, size_t count);

/* Makes running and queued operations end, with their output unfinished; but not a barrier. */
void comm_abort(struct comm *comm);
void comm_await_queued(struct comm *comm);
void comm_await_graphs(struct comm *comm);
void comm_close(struct comm *comm);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
