/* The peer of the case "gather". */
#include <string.h>

int gather(char *target, const char *source, const long *offsets, long count, long bytes) {
    for (long block = 0; block < count; block++) {
        memcpy(target + block * bytes, source + offsets[block], (size_t)bytes);
    }
    return 0;
}
