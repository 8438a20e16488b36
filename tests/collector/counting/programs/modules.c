// Calls into a library, and loads a large one while another thread is counting.
#include "hot.h"

#include <dlfcn.h>

long run(long times), own(long x);

static void (*volatile many)(void);

COUNTED long replaced(long x) {
    return KEEP(x);
}

COUNTED long leaves_the_module(long x) {
    return own(KEEP(x));
}

static void *await_plugin(void *unused) {
    long rounds = 0;
    for (; !many; rounds++)
        repeat(1000);
    for (int i = 0; i < 100; i++)
        many();
    repeat(HOT);
    return (void *)rounds;
}

int main(void) {
    long sum = run(HOT);
    for (long i = 0; i < HOT; i++)
        sum += leaves_the_module(i);
    pthread_t other = start(await_plugin);
    repeat(HOT);
    void *plugin = dlopen("./large.so", RTLD_NOW | RTLD_DEEPBIND), *rounds;
    CHECK(plugin);
    many = (void (*)(void))dlsym(plugin, "many");
    repeat(HOT);
    CHECK(pthread_join(other, &rounds) == 0);
    printf("%ld %ld\n", sum, (long)rounds);
    return 0;
}
