/* A consumer with a thread pool of one, which its destructor joins, as many numerical libraries have. */
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>

struct versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct versioned *);
};

static pthread_t worker;
static sem_t deleted, quit;

static void *work(void *argument) {
    struct versioned *tensor = argument;
    tensor->deleter(tensor);
    sem_post(&deleted);
    sem_wait(&quit);
    return NULL;
}

void consume_on_pool(struct versioned *tensor) {
    sem_init(&deleted, 0, 0);
    sem_init(&quit, 0, 0);
    pthread_create(&worker, NULL, work, tensor);
    sem_wait(&deleted);
    printf("buffered by C");
}

__attribute__((destructor)) static void stop_pool(void) {
    sem_post(&quit);
    pthread_join(worker, NULL);
}
