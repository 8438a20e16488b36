// Serves its input from a destructor while an exception is on its way. 't' lets that be caught,
// and throws the next one through the frames that were open.
#include <execinfo.h>
#include <stdlib.h>

extern "C" {
#include "subject.h"
}

static bool going_on, ended;

struct Server {
    ~Server() {
        for (going_on = true; going_on && !ended;)
            ended = !serve_one([](char byte) { going_on = byte != 't'; });
    }
};

static int first_depth;

MEASURED static void fail() {
    void *frames[32];
    int depth = backtrace(frames, 32);
    REQUIRE(!first_depth || depth == first_depth);
    first_depth = depth;
    throw 7;
}

MEASURED static void guarded() {
    Server server;
    fail();
}

MEASURED static void between() {
    guarded();
    handled = 0;
}

MEASURED static void catch_all() {
    while (!ended)
        try {
            between();
            REQUIRE(!"the exception was lost");
        } catch (int number) {
            REQUIRE(number == 7);
        }
}

int main() {
    catch_all();
    return 0;
}
