/*
 * Rings of bytes between every pair of ranks. They lie in System V shared memory that is marked for removal as soon as
 * it is made: Linux still lets others attach, and nothing is left however the processes end.
 */
#include "internal.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { RING_BYTES = 128 << 10, MAX_IDS = 256 };

struct ring {
    uint64_t written, read;
    unsigned char bytes[RING_BYTES];
};

struct fabric {
    uint64_t secret;
    int size, joined;
    /* Each holds its rank's device plus one. */
    int seats[COMM_MAX_RANKS];
    uint32_t bells[COMM_MAX_RANKS];
    struct ring rings[COMM_MAX_RANKS][COMM_MAX_RANKS][LANES];
};

struct id {
    uint64_t secret;
    int segment;
};

/* The maker of an id keeps its memory attached until it closes a communicator on it, or makes many more ids. */
static pthread_mutex_t made_lock = PTHREAD_MUTEX_INITIALIZER;
static struct fabric *made[MAX_IDS];

static void ring_bell(struct fabric *fabric, int rank) {
    __atomic_add_fetch(&fabric->bells[rank], 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &fabric->bells[rank], FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static uint32_t bell(const struct link *link) {
    return __atomic_load_n(&link->fabric->bells[link->rank], __ATOMIC_SEQ_CST);
}

/* Wakes now and then, as a lost device rings no bell. */
static bool await_bell(struct link *link, uint32_t heard) {
    if (__atomic_load_n(&link->aborted, __ATOMIC_SEQ_CST) || emu_device_error(link->device) != 0)
        return false;
    struct timespec patience = {.tv_nsec = 100 * 1000 * 1000};
    syscall(SYS_futex, &link->fabric->bells[link->rank], FUTEX_WAIT, heard, &patience, NULL, 0);
    return true;
}

int comm_new_id(void *bytes, size_t size) {
    static size_t next;
    struct id id = {.segment = shmget(IPC_PRIVATE, sizeof(struct fabric), IPC_CREAT | SHM_NORESERVE | 0600)};
    if (id.segment < 0)
        return EMU_OUT_OF_MEMORY;
    struct fabric *fabric = shmat(id.segment, NULL, 0);
    shmctl(id.segment, IPC_RMID, NULL);
    if (fabric == (void *)-1 || getrandom(&id.secret, sizeof id.secret, 0) < 0)
        return EMU_OUT_OF_MEMORY;
    fabric->secret = id.secret;
    /* At the very end, so that an id which was cut short on its way is refused. */
    memset(bytes, 0, size);
    memcpy((char *)bytes + size - sizeof id, &id, sizeof id);
    pthread_mutex_lock(&made_lock);
    struct fabric **place = &made[next++ % MAX_IDS];
    if (*place != NULL)
        shmdt(*place);
    *place = fabric;
    pthread_mutex_unlock(&made_lock);
    return EMU_OK;
}

static int take_seat(struct link *link) {
    struct fabric *fabric = link->fabric;
    int size = 0, empty = 0;
    if (!__atomic_compare_exchange_n(&fabric->size, &size, link->size, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) &&
        size != link->size)
        return EMU_INVALID_VALUE;
    if (!__atomic_compare_exchange_n(&fabric->seats[link->rank], &empty, link->device + 1, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        return EMU_INVALID_VALUE;
    __atomic_add_fetch(&fabric->joined, 1, __ATOMIC_SEQ_CST);
    for (int rank = 0; rank < link->size; rank++)
        ring_bell(fabric, rank);
    return EMU_OK;
}

int link_open(struct link *link, const void *bytes, size_t size) {
    struct id id;
    struct shmid_ds segment;
    memcpy(&id, (const char *)bytes + size - sizeof id, sizeof id);
    if (id.secret == 0)
        return EMU_INVALID_VALUE;
    if (shmctl(id.segment, IPC_STAT, &segment) != 0 || segment.shm_segsz != sizeof(struct fabric))
        return EMU_TIMEOUT;
    link->fabric = shmat(id.segment, NULL, 0);
    if (link->fabric == (void *)-1)
        return EMU_TIMEOUT;
    int result = link->fabric->secret == id.secret ? take_seat(link) : EMU_TIMEOUT;
    if (result != EMU_OK)
        shmdt(link->fabric);
    return result;
}

int link_joined(struct link *link, bool wait) {
    const struct fabric *fabric = link->fabric;
    for (uint32_t heard = bell(link); __atomic_load_n(&fabric->joined, __ATOMIC_SEQ_CST) < link->size;
         heard = bell(link)) {
        if (!wait || !await_bell(link, heard))
            return EMU_NOT_READY;
    }
    for (int rank = 0; rank < link->size; rank++) {
        for (int other = 0; other < rank; other++) {
            if (fabric->seats[rank] == fabric->seats[other])
                return EMU_ALREADY_REGISTERED;
        }
    }
    return EMU_OK;
}

void link_abort(struct link *link) {
    __atomic_store_n(&link->aborted, true, __ATOMIC_SEQ_CST);
    ring_bell(link->fabric, link->rank);
}

void link_close(struct link *link) {
    pthread_mutex_lock(&made_lock);
    for (struct fabric **place = made; place < made + MAX_IDS; place++) {
        if (*place != NULL && (*place)->secret == link->fabric->secret) {
            shmdt(*place);
            *place = NULL;
        }
    }
    pthread_mutex_unlock(&made_lock);
    shmdt(link->fabric);
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool advance(struct link *link, enum lane lane, struct transfer *transfer) {
    bool sending = transfer->sending;
    struct ring *ring = sending ? &link->fabric->rings[link->rank][transfer->peer][lane]
                                : &link->fabric->rings[transfer->peer][link->rank][lane];
    uint64_t written = __atomic_load_n(&ring->written, __ATOMIC_ACQUIRE),
             read = __atomic_load_n(&ring->read, __ATOMIC_ACQUIRE);
    uint64_t position = sending ? written : read;
    size_t at = position % RING_BYTES;
    size_t size =
        least(least(transfer->left, RING_BYTES - at), sending ? RING_BYTES - (written - read) : written - read);
    if (size == 0)
        return false;
    memcpy(sending ? ring->bytes + at : transfer->bytes, sending ? transfer->bytes : ring->bytes + at, size);
    __atomic_store_n(sending ? &ring->written : &ring->read, position + size, __ATOMIC_RELEASE);
    transfer->bytes += size;
    transfer->left -= size;
    ring_bell(link->fabric, transfer->peer);
    return true;
}

bool link_exchange(struct link *link, enum lane lane, struct transfer *transfers, size_t count) {
    while (!__atomic_load_n(&link->aborted, __ATOMIC_SEQ_CST)) {
        uint32_t heard = bell(link);
        bool busy[COMM_MAX_RANKS][2] = {0}, unfinished = false, moved = false;
        for (struct transfer *transfer = transfers; transfer < transfers + count; transfer++) {
            if (transfer->left == 0 || busy[transfer->peer][transfer->sending])
                continue;
            moved |= advance(link, lane, transfer);
            unfinished |= busy[transfer->peer][transfer->sending] = transfer->left > 0;
        }
        if (!unfinished)
            return true;
        if (!moved && !await_bell(link, heard))
            break;
    }
    return false;
}
