// A library of the user's own to preload. It stands in for a function that the runtime does too.
#include "../../programs/common.h"
#include <dlfcn.h>

int execvp(const char *file, char *const argv[]) {
    dprintf(STDOUT_FILENO, "wrapped %s\n", file);
    return ((__typeof__(execvp) *)dlsym(RTLD_NEXT, "execvp"))(file, argv);
}
