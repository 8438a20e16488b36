// Two threads each call `leaf` 1,000 times, while the collector stops them by signal.
import core.memory, core.thread;

extern (C) pragma(inline, false) int[] leaf(int size) { return new int[size]; }

__gshared int[] kept;

void work() {
    foreach (i; 0 .. 1000) {
        kept = leaf(i);
        if (i % 100 == 0)
            GC.collect();
    }
    try
        throw new Exception("expected");
    catch (Exception) {}
}

void main() {
    auto other = new Thread(&work).start();
    work();
    other.join();
}
