// A program with aliases. The tests know the lines that its functions are declared on.
#include <stdio.h>

int from_a(int value);
int from_b(int value);
int __private_name(int value);

int __private_name(int value) {
    return from_a(value) + from_b(value);
}

int public_name(int value) __attribute__((weak, alias("__private_name")));

int main(int argc, char **argv) {
    puts(argv[0]);
    return public_name(argc);
}
