// Throws through patched frames, switches fibers and collects garbage.
module throws;

import core.memory : GC;
import core.stdc.stdio : printf;
import core.thread : Fiber;

pragma(inline, false) int step(int round)
{
    if (round % 10 == 0)
        throw new Exception("tenth");
    return round;
}

pragma(inline, false) void pauses()
{
    auto kept = new int[1000];
    kept[] = 7;
    Fiber.yield();
    printf("%d\n", kept[999]);
}

void main()
{
    int caught;
    foreach (round; 0 .. 100)
    {
        try
            step(round);
        catch (Exception)
            caught++;
    }
    auto fiber = new Fiber(&pauses);
    fiber.call();
    GC.collect();
    fiber.call();
    printf("%d\n", caught);
}
