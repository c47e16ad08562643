/*
 * The work of AllReduceWork.java, on MPI, a batch at a time and asleep in between. Each rank makes two pipes, named
 * after the argument and itself. It reads "BYTES CALLS" from one, and answers with nanoseconds on the other.
 */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_BYTE = 0x3c, PERIOD = 61, HUGE_PAGE = 2 << 20 };

static int rank, ranks, count, turn;
static float *data, sums[2];

static void require(int condition, const char *otherwise) {
    if (!condition) {
        fprintf(stderr, "%s\n", otherwise);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void verify(int index, float expected) {
    require(__builtin_fabsf(data[index] - expected) <= expected * 1e-6f, "Wrong result: an element of a sum.");
}

static void verify_distinct_elements(void) {
    for (int index = 0; index < count; index++)
        data[index] = index % PERIOD + rank;
    MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    for (int index = 0; index < count; index++)
        verify(index, index % PERIOD * ranks + ranks * (ranks - 1) / 2);
}

static double batch(long calls) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long call = 0; call < calls; call++) {
        turn ^= 1;
        memset(data, FIRST_BYTE + rank + turn, count * sizeof *data);
        MPI_Allreduce(MPI_IN_PLACE, data, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        verify(count - 1, sums[turn]);
    }
    double seconds = MPI_Wtime() - start;
    for (int index = 0; index < count; index++)
        verify(index, sums[turn]);
    return seconds;
}

static void resize(long bytes) {
    free(data);
    /* Hotbay's large buffers are on huge pages, so these are too. */
    size_t room = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    data = aligned_alloc(HUGE_PAGE, room);
    require(data != NULL, "Out of memory.");
    madvise(data, room, MADV_HUGEPAGE);
    count = bytes / sizeof *data;
    verify_distinct_elements();
}

static char *make_pipe(const char *prefix, const char *ending) {
    char *path;
    require(asprintf(&path, "%s.%d.%s", prefix, rank, ending) > 0, "Out of memory.");
    unlink(path);
    require(mkfifo(path, 0600) == 0, "Cannot make a pipe in the temporary folder.");
    return path;
}

static void serve(const char *prefix) {
    char *asked = make_pipe(prefix, "ask"), *answered = make_pipe(prefix, "answer");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        puts("ready");
        fflush(stdout);
    }
    FILE *requests = fopen(asked, "r"), *answers = fopen(answered, "w");
    require(requests != NULL && answers != NULL, "Cannot open the pipes.");
    for (long bytes, calls; fscanf(requests, "%ld %ld", &bytes, &calls) == 2;) {
        if (bytes != (long)(count * sizeof *data))
            resize(bytes);
        fprintf(answers, "%.0f\n", batch(calls) * 1e9);
        fflush(answers);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int other = 0; other < ranks; other++) {
        for (int each = 0; each < 2; each++) {
            float value;
            memset(&value, FIRST_BYTE + other + each, sizeof value);
            sums[each] += value;
        }
    }
    serve(argv[1]);
    return MPI_Finalize();
}
