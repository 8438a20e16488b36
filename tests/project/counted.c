// A program with known counts: main calls branch 3 times, and each branch calls leaf 5 times.

static volatile int sink;

__attribute__((noinline)) static void leaf(void) {
    for (int i = 0; i < 10000; i++)
        sink += 1;
}

__attribute__((noinline)) static void branch(void) {
    for (int i = 0; i < 5; i++)
        leaf();
    sink = 0;
}

int main(void) {
    for (int i = 0; i < 3; i++)
        branch();
    return sink;
}
