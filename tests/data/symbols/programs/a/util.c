// One of two files that have the same name, and a static function of the same name.
int from_a(int value);

__attribute__((noinline)) static int helper(int value) {
    return value * 3;
}

int from_a(int value) {
    return helper(value) + 1;
}
