// Finds plugins through $ORIGIN and its run path, and loads and unloads them hundreds of times from
// two threads. One plugin makes calls as it is loaded and unloaded.
// plugins: alpha eager
// flags: -ldl -pthread -Wl,-rpath,$ORIGIN
// expect edge use alpha_run 200
// expect edge alpha_run alpha_leaf 200
// expect edge use eager_run 200
// expect edge eager_load eager_leaf 200
// expect edge eager_unload eager_leaf 200
// expect exit 0
#include "common.h"
#include <dlfcn.h>
#include <pthread.h>

COUNTED void use(const char *path, const char *symbol) {
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    long (*run)(long) = (long (*)(long))dlsym(plugin, symbol);
    CHECK(run && run(1) == 2 && dlclose(plugin) == 0 && !dlerror());
}

COUNTED void *by_origin(void *unused) {
    for (int i = 0; i < 200; i++)
        use("$ORIGIN/alpha.so", "alpha_run");
    return NULL;
}

int main(void) {
    pthread_t thread;
    CHECK(!dlerror() && !dlopen("missing.so", RTLD_NOW) && dlerror());
    CHECK(pthread_create(&thread, NULL, by_origin, NULL) == 0);
    for (int i = 0; i < 200; i++)
        use("eager.so", "eager_run");
    return pthread_join(thread, NULL);
}
