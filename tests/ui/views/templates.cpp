// Two instances of one template, with different counts. The tests name its lines.
static volatile int sink;

[[gnu::noipa]] void audit() {
    sink++;
}

template <class T> [[gnu::noipa]] T tax(T amount) {
    audit();
    return amount / 2;
}

int main() {
    for (int i = sink; i < 30; i++)
        sink = (int)tax<float>(1);
    for (int i = 0; i < 50; i++)
        sink = (int)tax<double>(1);
}
