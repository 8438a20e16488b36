// The library of libraries.c, and with -DPLUGIN its plugin.
#include "common.h"

#include <string.h>

#ifdef PLUGIN
#define NAME(name) plugin_##name
#else
#define NAME(name) library_##name
#endif

long NAME(step)(const char *text);
long NAME(run)(const char *text);

static long started;

COUNTED long NAME(step)(const char *text) {
    return (long)strspn(text, "ab") + started;
}

// This call goes through the library's own PLT.
COUNTED long NAME(run)(const char *text) {
    return NAME(step)(text) + 1;
}

COUNTED __attribute__((constructor)) static void NAME(start)(void) {
    started = NAME(step)("a");
}
