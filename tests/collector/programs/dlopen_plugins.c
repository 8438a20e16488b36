// Loads and unloads two plugins in turn, so one address names different functions over time.
// It needs alpha.so and omega.so (see plugins/) beside it, and tells stderr if they did overlap.
// plugins: alpha omega
// flags: -ldl
// expect calls use_plugin 3
// expect calls alpha_run 200
// expect calls alpha_leaf 200
// expect calls omega_run 300
// expect calls omega_leaf 300
// expect edge use_plugin alpha_run 200
// expect edge use_plugin omega_run 300
// expect edge alpha_run alpha_leaf 200
// expect edge omega_run omega_leaf 300
// expect exit 0
#include "common.h"
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>

static const char *directory;

COUNTED long use_plugin(const char *name, int calls, void **address) {
    char path[PATH_MAX], symbol[32];
    long sum = 0;
    snprintf(path, sizeof path, "%s/%s.so", directory, name);
    snprintf(symbol, sizeof symbol, "%s_run", name);
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin && (*address = dlsym(plugin, symbol)));
    long (*run)(long) = (long (*)(long)) * address;
    for (int i = 0; i < calls; i++)
        sum = run(sum);
    CHECK(dlclose(plugin) == 0);
    return sum;
}

int main(int argc, char **argv) {
    void *alpha, *omega, *alpha_again;
    CHECK(argc > 0);
    directory = dirname(argv[0]);
    long sum = use_plugin("alpha", 100, &alpha);
    sum += use_plugin("omega", 300, &omega);
    sum += use_plugin("alpha", 100, &alpha_again);
    CHECK(sum == 800);
    fprintf(stderr, "same address: %s\n", alpha == omega || omega == alpha_again ? "yes" : "no");
    printf("dlopen_plugins sum=%ld\n", sum);
    return 0;
}
