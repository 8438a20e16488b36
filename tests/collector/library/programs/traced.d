// For -fdmd-trace-functions. Calls: work 3 (one in a thread), leaf 30, thrower 2, nap 1.
// With an argument it also runs a fiber: resume 5, steps 1, step 4, and leaf 5 more.
// With two, a daemon thread calls work once more.
// It prints the start of its own trace.log, if there is one, and exits with 5.
module traced;

import core.stdc.stdio : fclose, fgetc, fopen, printf;
import core.sys.posix.unistd : usleep;
import core.thread : Fiber, Thread;

__gshared int sink;

void leaf() { sink++; }

void work() {
    foreach (i; 0 .. 10)
        leaf();
}

void thrower() { throw new Exception("thrown"); }

void nap() { usleep(100_000); }

void step() { Fiber.yield(); }

void steps() {
    foreach (i; 0 .. 4)
        step();
}

void resume(Fiber fiber) { fiber.call(); }

shared bool worked;

void serve() {
    work();
    worked = true;
    while (true)
        usleep(1000);
}

int main(string[] words) {
    work();
    foreach (i; 0 .. 2)
        try thrower(); catch (Exception) {}
    work();
    new Thread(&work).start().join();
    if (words.length > 1)
        for (auto fiber = new Fiber(&steps); fiber.state != Fiber.State.TERM; leaf())
            resume(fiber);
    if (words.length > 2) {
        auto daemon = new Thread(&serve);
        daemon.isDaemon = true;
        daemon.start();
        while (!worked)
            usleep(1000);
    }
    nap();
    if (auto own = fopen("trace.log", "r")) {
        printf("%c\n", fgetc(own));
        fclose(own);
    }
    return 5;
}
