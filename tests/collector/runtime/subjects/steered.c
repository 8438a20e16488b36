// Does what each byte of its input says, and echoes the byte when that is done.
#include "../../programs/common.h"
#include <dlfcn.h>
#include <string.h>

COUNTED void leaf(void) {
    KEEP(0);
}

COUNTED void work(void) {
    for (int i = 0; i < 1000; i++)
        leaf();
    BARRIER();
}

COUNTED void nap(int milliseconds) {
    usleep(1000 * milliseconds);
    BARRIER();
}

COUNTED void spawn(void) {
    pid_t child = fork();
    if (child == 0) {
        work();
        execl("/bin/sh", "sh", "-c", "exit 0", NULL);
        _exit(1);
    }
    AWAIT(child);
    CHECK(system("exit 0") == 0);
}

COUNTED void load(void) {
    void *plugin = dlopen("./alpha.so", RTLD_NOW);
    CHECK(plugin);
    for (const char *const *name = (const char *[]){"alpha_run", "omega_run", NULL}; *name;
         name++) {
        long (*run)(long) = (long (*)(long))dlsym(plugin, *name);
        CHECK(!run || run(0) > 0);
    }
    dlclose(plugin);
}

static void print_segment(void) {
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps))
        if (strstr(line, "/SYSV"))
            dprintf(STDOUT_FILENO, "%s", line);
}

int main(void) {
    for (char order; read(STDIN_FILENO, &order, 1) == 1;) {
        if (order == 'w')
            work();
        else if (order == 'n' || order == 'N')
            nap(order == 'n' ? 10 : 300);
        else if (order == 's')
            spawn();
        else if (order == 'l')
            load();
        else if (order == 'm')
            print_segment();
        dprintf(STDOUT_FILENO, "%c\n", order);
    }
    return 0;
}
