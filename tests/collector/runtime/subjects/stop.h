// Stops the Ticktree that started this program, so that the runtime has to wait for it.
#pragma once

#include "../../programs/common.h"

#include <signal.h>
#include <string.h>

static void await_state(pid_t pid, const char *state) {
    for (char path[64], text[256] = ""; !strstr(text, state); usleep(100)) {
        snprintf(path, sizeof path, "/proc/%d/stat", pid);
        FILE *file = fopen(path, "r");
        CHECK(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    }
}

static void stop_ticktree(void) {
    CHECK(kill(getppid(), SIGSTOP) == 0);
    await_state(getppid(), ") T ");
}
