/* The work of AllReduceWork.java, on MPI. Arguments: milliseconds to warm up, milliseconds to measure, sizes. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_BYTE = 0x3c, PERIOD = 61, FEWEST_SAMPLES = 5, HUGE_PAGE = 2 << 20 };
static const double BATCH_SECONDS = 0.01;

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

/* Gives the slowest rank's time. */
static double batch(long calls) {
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
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static void measure(long bytes, double warm_seconds, double measure_seconds) {
    /* Hotbay's large buffers are on huge pages, so these are too. */
    size_t room = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    data = aligned_alloc(HUGE_PAGE, room);
    require(data != NULL, "Out of memory.");
    madvise(data, room, MADV_HUGEPAGE);
    count = bytes / sizeof *data;
    verify_distinct_elements();

    long calls = 1;
    for (double spent = 0; spent < warm_seconds;) {
        double seconds = batch(calls), fitting = calls * BATCH_SECONDS / seconds;
        spent += seconds;
        calls = fitting < 1 ? 1 : fitting > calls * 4 ? calls * 4 : (long)fitting;
    }
    double spent = 0;
    for (int round = 0; round < FEWEST_SAMPLES || spent < measure_seconds; round++) {
        double seconds = batch(calls);
        spent += seconds;
        if (rank == 0)
            printf("sample %ld %f\n", bytes, seconds / calls * 1e6);
    }
    free(data);
}

int main(int argc, char **argv) {
    /* A line at a time would wake the launcher, which has no core of its own. */
    static char output[1 << 20];
    MPI_Init(&argc, &argv);
    setvbuf(stdout, output, _IOFBF, sizeof output);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int other = 0; other < ranks; other++) {
        for (int each = 0; each < 2; each++) {
            float value;
            memset(&value, FIRST_BYTE + other + each, sizeof value);
            sums[each] += value;
        }
    }
    for (int index = 3; index < argc; index++)
        measure(atol(argv[index]), atof(argv[1]) / 1e3, atof(argv[2]) / 1e3);
    fflush(stdout);
    return MPI_Finalize();
}
