// Loads the plugin named by its argument. Commands: 'l' loads it, 'w' calls it 100 times, 'u'
// unloads it, 'c' has a thread load and unload it for ever, 'h' has a thread hold the loader's lock
// in its constructor, and 'r' releases that.
#include "subject.h"

#include <dlfcn.h>
#include <semaphore.h>

static const char *path;
static void *plugin;
static volatile int holds;
static sem_t holding, released;

void plugin_loading(void);

void plugin_loading(void) {
    if (!holds)
        return;
    sem_post(&holding);
    REQUIRE(sem_wait(&released) == 0);
}

MEASURED static void work(void *library) {
    int (*function)(int) = (int (*)(int))dlsym(library, "plugin_work");
    for (int i = 0; i < 100; i++)
        REQUIRE(function(i) == 6 * i + 2);
}

MEASURED static void *load(void *unused) {
    REQUIRE((plugin = dlopen(path, RTLD_LAZY)));
    return unused;
}

MEASURED static void *cycle(void *unused) {
    for (;;) {
        load(NULL);
        work(plugin);
        REQUIRE(dlclose(plugin) == 0);
    }
    return unused;
}

static void command(char byte) {
    holds = byte == 'h' || (holds && byte != 'r');
    if (byte == 'l')
        load(NULL);
    if (byte == 'w')
        work(plugin);
    if (byte == 'u')
        REQUIRE(dlclose(plugin) == 0);
    if (byte == 'c')
        start(cycle);
    if (byte == 'h') {
        start(load);
        REQUIRE(sem_wait(&holding) == 0);
    }
    if (byte == 'r')
        sem_post(&released);
}

int main(int argc, char **argv) {
    path = argv[1];
    sem_init(&holding, 0, 0);
    sem_init(&released, 0, 0);
    while (serve_one(command))
        continue;
    _exit(0); // exit() would unload the plugin under its thread.
}
