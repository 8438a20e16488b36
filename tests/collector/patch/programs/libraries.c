// Calls into libc, a library of its own and a plugin that only its run path leads to.
#include "common.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

long library_run(const char *text);
void *copy(void *to, const void *from, size_t size);

// Both are tail calls of functions that look at who called them.
COUNTED static void *open_plugin(const char *name) {
    return dlopen(name, RTLD_LAZY);
}

COUNTED static void *find_next(const char *name) {
    return dlsym(RTLD_NEXT, name);
}

COUNTED void *copy(void *to, const void *from, size_t size) {
    return memcpy(to, from, size);
}

COUNTED static int plain(void) {
    BARRIER();
    return 42;
}

static int (*choose(void))(void) {
    return plain;
}

int chosen(void) __attribute__((ifunc("choose")));

// With -fno-plt, clang keeps these addresses in registers. The second must stay the true one.
COUNTED static size_t measure(const char *text, size_t (**span)(const char *, const char *)) {
    size_t total = 0;
    for (int i = 0; i < 3; i++)
        total += strnlen(text + i, 2);
    *span = strcspn;
    return total + strcspn(text, "bc");
}

int main(void) {
    long sum = 0;
    for (int i = 0; i < 100; i++) {
        char *text = malloc(8);
        CHECK(text);
        sum += library_run(copy(text, "abc", 4)) + chosen();
        size_t (*span)(const char *, const char *);
        sum += (long)measure(text, &span);
        CHECK(span == dlsym(RTLD_DEFAULT, "strcspn"));
        free(text);
    }
    CHECK(find_next("library_run"));
    for (int i = 0; i < 3; i++) {
        void *plugin = open_plugin("plugin.so");
        CHECK(plugin);
        long (*run)(const char *) = (long (*)(const char *))dlsym(plugin, "plugin_run");
        sum += run("b");
        CHECK(dlclose(plugin) == 0);
    }
    printf("%ld\n", sum);
    return 0;
}
