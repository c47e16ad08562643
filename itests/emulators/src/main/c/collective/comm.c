/* A communicator's life, and its operations as work on a stream. */
#include "internal.h"

#include <pthread.h>
#include <stdlib.h>

struct comm {
    struct link link;
    struct comm_extra extra;
    struct emu_mark order;
    /* Batches that are queued, and batches that graphs hold. */
    int queued, captured;
    bool closed;
    struct comm *next;
};

struct batch {
    struct emu_work work;
    struct comm *comm;
    int *holds;
    size_t count;
    struct comm_operation operations[];
};

/* Never held during a call into the core. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t dropped = PTHREAD_COND_INITIALIZER;
static struct comm *open_comms;

int comm_join(struct comm **result, const void *id, size_t id_size, int size, int rank) {
    struct link link = {.rank = rank, .size = size};
    if (result == NULL || id == NULL || size < 1 || size > COMM_MAX_RANKS || rank < 0 || rank >= size)
        return EMU_INVALID_VALUE;
    EMU_TRY(emu_current_device(&link.device));
    EMU_TRY(emu_device_error(link.device));
    EMU_TRY(link_open(&link, id, id_size));
    struct comm *comm = calloc(1, sizeof *comm);
    if (comm == NULL)
        abort();
    comm->link = link;
    pthread_mutex_lock(&lock);
    comm->next = open_comms;
    *result = open_comms = comm;
    pthread_mutex_unlock(&lock);
    emu_tally(EMU_LIVE_COMMUNICATORS, 1);
    return EMU_OK;
}

int comm_check(const struct comm *comm) {
    pthread_mutex_lock(&lock);
    const struct comm *open = open_comms;
    while (open != NULL && open != comm)
        open = open->next;
    pthread_mutex_unlock(&lock);
    return open != NULL ? EMU_OK : EMU_INVALID_HANDLE;
}

int comm_joined(struct comm *comm, bool wait) {
    return link_joined(&comm->link, wait);
}

int comm_rank(const struct comm *comm) {
    return comm->link.rank;
}

int comm_size(const struct comm *comm) {
    return comm->link.size;
}

int comm_device(const struct comm *comm) {
    return comm->link.device;
}

struct comm_extra *comm_extra(struct comm *comm) {
    return &comm->extra;
}

static int span_for(struct emu_span *span, const struct comm *comm, const void *address, size_t size) {
    EMU_TRY(emu_span_of(span, address, size));
    if (size == 0 || span->place == EMU_PINNED)
        return EMU_OK;
    return span->place == EMU_ON_DEVICE && emu_describe(address).device == comm->link.device ? EMU_OK
                                                                                             : EMU_INVALID_VALUE;
}

int comm_prepare(struct comm_operation *operation, struct comm *comm, struct comm_call call, void *stream) {
    EMU_TRY(comm_check(comm));
    if (call.type == NO_TYPE || call.reduction == NO_REDUCTION || call.peer < 0 || call.peer >= comm->link.size ||
        call.count > SIZE_MAX / 8 / COMM_MAX_RANKS)
        return EMU_INVALID_VALUE;
    size_t part = call.count * type_size(call.type), whole = part * comm->link.size, sent = part, received = part;
    bool root = call.peer == comm->link.rank;
    switch (call.verb) {
    case REDUCE: received = root ? part : 0; break;
    case BROADCAST: sent = root ? part : 0; break;
    case ALL_GATHER: received = whole; break;
    case REDUCE_SCATTER: sent = whole; break;
    case SCATTER: sent = root ? whole : 0; break;
    case ALL_TO_ALL: sent = received = whole; break;
    case SEND: received = 0; break;
    case RECEIVE: sent = 0; break;
    default: break;
    }
    int device;
    *operation = (struct comm_operation){.call = call, .comm = comm};
    EMU_TRY(emu_stream_identify(stream, &operation->stream, &device));
    EMU_TRY(device == comm->link.device ? emu_device_error(device) : EMU_WRONG_CONTEXT);
    EMU_TRY(span_for(&operation->send, comm, call.send, sent));
    return span_for(&operation->receive, comm, call.receive, received);
}

/* Only HCCL has one, and it is the one task of HCCL's that waits without limit. So no abort ends it. */
static void run_barrier(const struct link *link, const struct comm_call *call) {
    struct link unlimited = {link->fabric, link->rank, link->size, link->device, false};
    run_collective(&unlimited, call, NULL, NULL);
}

static void run_batch(struct emu_work *work, int device) {
    const struct batch *batch = (struct batch *)work;
    struct link *link = &batch->comm->link;
    struct emu_view views[batch->count][2];
    struct transfer messages[batch->count];
    size_t opened = 0, message_count = 0;
    for (bool valid = !__atomic_load_n(&link->aborted, __ATOMIC_SEQ_CST); valid && opened < batch->count; opened++) {
        const struct comm_operation *operation = &batch->operations[opened];
        const struct comm_call *call = &operation->call;
        struct emu_view *send = &views[opened][0], *receive = &views[opened][1];
        valid = emu_view_open(send, &operation->send, device);
        valid &= emu_view_open(receive, &operation->receive, device);
        if (valid && call->verb == SEND)
            messages[message_count++] = (struct transfer){call->peer, true, send->bytes, operation->send.size};
        else if (valid && call->verb == RECEIVE)
            messages[message_count++] = (struct transfer){call->peer, false, receive->bytes, operation->receive.size};
        else if (valid && call->verb == BARRIER)
            run_barrier(link, call);
        else if (valid)
            run_collective(link, call, send->bytes, receive->bytes);
    }
    link_exchange(link, MESSAGE_LANE, messages, message_count);
    for (size_t i = 0; i < opened; i++) {
        emu_view_close(&views[i][0]);
        emu_view_close(&views[i][1]);
    }
}

/* Expects the lock held, and lets go of it. */
static void free_if_unused(struct comm *comm) {
    bool unused = comm->closed && comm->queued == 0 && comm->captured == 0;
    pthread_cond_broadcast(&dropped);
    pthread_mutex_unlock(&lock);
    if (unused) {
        emu_mark_clear(&comm->order);
        link_close(&comm->link);
        free(comm);
    }
}

static void drop_batch(struct emu_work *work) {
    struct batch *batch = (struct batch *)work;
    pthread_mutex_lock(&lock);
    --*batch->holds;
    free_if_unused(batch->comm);
}

static bool same_batch(const struct comm_operation *a, const struct comm_operation *b) {
    return a->comm == b->comm && a->stream == b->stream;
}

static int submit_batch(const struct comm_operation *first, const struct comm_operation *end) {
    struct comm *comm = first->comm;
    int state;
    EMU_TRY(comm_check(comm));
    EMU_TRY(emu_capture_state(first->stream, &state));
    struct batch *batch = emu_work_new(sizeof *batch + (size_t)(end - first) * sizeof *first, run_batch);
    batch->work.drop = drop_batch;
    batch->work.order = &comm->order;
    batch->comm = comm;
    batch->holds = state == EMU_NOT_CAPTURING ? &comm->queued : &comm->captured;
    for (const struct comm_operation *operation = first; operation < end; operation++) {
        if (same_batch(first, operation))
            batch->operations[batch->count++] = *operation;
    }
    pthread_mutex_lock(&lock);
    ++*batch->holds;
    pthread_mutex_unlock(&lock);
    return emu_submit(first->stream, &batch->work);
}

int comm_submit(const struct comm_operation *operations, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t earliest = 0;
        while (!same_batch(&operations[earliest], &operations[i]))
            earliest++;
        if (earliest == i)
            EMU_TRY(submit_batch(operations + i, operations + count));
    }
    return EMU_OK;
}

void comm_abort(struct comm *comm) {
    link_abort(&comm->link);
}

bool comm_idle(struct comm *comm) {
    pthread_mutex_lock(&lock);
    bool idle = comm->queued == 0;
    pthread_mutex_unlock(&lock);
    return idle;
}

bool comm_holds_up_a_free(void) {
    bool found = false;
    pthread_mutex_lock(&lock);
    for (const struct comm *comm = open_comms; comm != NULL; comm = comm->next)
        found |= comm->queued > 0 && emu_free_is_waiting(comm->link.device);
    pthread_mutex_unlock(&lock);
    return found;
}

static void await_zero(const int *holds) {
    pthread_mutex_lock(&lock);
    while (*holds > 0)
        pthread_cond_wait(&dropped, &lock);
    pthread_mutex_unlock(&lock);
}

void comm_await_queued(struct comm *comm) {
    await_zero(&comm->queued);
}

void comm_await_graphs(struct comm *comm) {
    await_zero(&comm->captured);
}

void comm_close(struct comm *comm) {
    emu_tally(EMU_LIVE_COMMUNICATORS, -1);
    pthread_mutex_lock(&lock);
    struct comm **place = &open_comms;
    while (*place != comm)
        place = &(*place)->next;
    *place = comm->next;
    comm->closed = true;
    free_if_unused(comm);
}
