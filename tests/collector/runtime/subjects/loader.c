// Loads alpha.so in the way that its argument names, and calls it.
#include "stop.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

static volatile int loader, may_load;

static void call(void *plugin) {
    CHECK(plugin);
    long (*alpha)(long) = dlsym(plugin, "alpha_run");
    alpha(1);
}

static void *load(void *unused) {
    loader = gettid();
    while (!may_load)
        continue;
    call(dlopen("./alpha.so", RTLD_NOW));
    return unused;
}

static int count_module(struct dl_phdr_info *info, size_t size, void *count) {
    return ++*(int *)count < 0;
}

// With Ticktree stopped, the other thread stays within dlopen(), waiting for it.
static void fork_while_loading(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, load, NULL) == 0);
    while (!loader)
        continue;
    stop_ticktree();
    may_load = 1;
    await_state(loader, ") S ");
    pid_t child = fork();
    if (!child) {
        int count = 0;
        alarm(30);
        _exit(!dlopen("libm.so.6", RTLD_NOW) || dl_iterate_phdr(count_module, &count) || !count);
    }
    CHECK(kill(getppid(), SIGCONT) == 0);
    AWAIT(child);
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv) {
    if (!strcmp(argv[1], "fork")) {
        fork_while_loading();
        return 0;
    }
    call(dlopen("./alpha.so", RTLD_NOW));
    for (int i = 0; i < 3; i++) {
        void *plugin = dlmopen(LM_ID_NEWLM, "./alpha.so", RTLD_LAZY);
        call(plugin);
        CHECK(i == 0 || dlclose(plugin) == 0);
    }
    return 0;
}
