/* resolve LIBRARY SYMBOL...: loads the library as Hotbay does, and prints each symbol that it lacks. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments) {
    void *library = dlopen(arguments[1], RTLD_LAZY);
    if (library == NULL) {
        puts(dlerror());
        return 1;
    }
    for (int i = 2; i < count; i++) {
        if (dlsym(library, arguments[i]) == NULL)
            puts(arguments[i]);
    }
    return 0;
}
