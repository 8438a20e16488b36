// Functions in every kind of text section that gcc makes, with idle ones between them.
#define KEEP __attribute__((noipa))

static volatile int sink;

KEEP void idle_first(void) {
    sink = 1;
}

KEEP static void local(void) {
    sink = 2;
}

KEEP __attribute__((hot)) void marked_hot(void) {
    sink = 3;
}

KEEP __attribute__((cold)) void marked_cold(void) {
    sink = 4;
}

KEEP void idle_between(void) {
    sink = 5;
}

// Its constant argument makes gcc clone it.
__attribute__((noinline)) static void cloned(int value) {
    sink = value;
}

// The call of a cold function becomes split.cold.
KEEP void split(void) {
    if (sink == 99) {
        marked_cold();
        sink = 6;
    }
}

KEEP void größe(void) {
    sink = 7;
}

KEEP void hot(void) {
    sink = 8;
}

KEEP __attribute__((hot)) void idle_hot(void) {
    sink = 9;
}

int main(void) {
    for (int i = 0; i < 100; i++) {
        local();
        marked_hot();
        cloned(10);
        split();
        größe();
        hot();
    }
    return 0;
}
