// A constructor whose called symbol is an alias, with another one naming its section.
static volatile int sink;

struct Thing {
    Thing();
};

__attribute__((noipa)) Thing::Thing() {
    sink = 1;
}

__attribute__((noipa)) void idle() {
    sink = 2;
}

int main() {
    Thing thing;
}
