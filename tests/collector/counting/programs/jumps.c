// Tail jumps of every kind, after which a return address names the wrong caller.
#include "hot.h"

typedef long (*Step)(long);

COUNTED long odd(long x) {
    return KEEP(x + 1);
}

COUNTED long even(long x) {
    return KEEP(x + 2);
}

static Step const volatile steps[] = {even, odd};

COUNTED long by_pointer(long x) {
    return steps[x & 1](x);
}

COUNTED long after_a_frame(long x) {
    leaf();
    return steps[x & 1](x);
}

COUNTED long direct(long x) {
    return by_pointer(KEEP(x));
}

// The same site calls these two in turn, so nothing tells their callees from its own.
static Step const volatile mixed[] = {by_pointer, odd};

COUNTED long alternate(long x) {
    return KEEP(mixed[x & 1](x | 1));
}

long short_jump(long x), short_branch(long x), long_branch(long x), bare_jump(long x, Step step);

#define FUNCTION(name, code)                                                                       \
    __asm__(".text\n .p2align 5\n .type " #name ", @function\n" #name ": .cfi_startproc\n" code    \
            "\n .cfi_endproc\n .size " #name ", . - " #name)

FUNCTION(nearby, "nopl 0x100(%rax)\n lea 3(%rdi), %rax\n ret");
FUNCTION(short_jump, "nopl 0x100(%rax)\n jmp nearby");
FUNCTION(short_branch, "nopl 0x100(%rax)\n test $1, %dil\n jz nearby\n xor %eax, %eax\n ret");
FUNCTION(long_branch,
         "nopl 0x100(%rax)\n test $1, %dil\n {disp32} jz nearby\n xor %eax, %eax\n ret");
FUNCTION(bare_jump, "jmp *%rsi");

COUNTED long length(const char *text) {
    return (long)strlen(text);
}

COUNTED long sees_its_caller(long x) {
    return (long)__builtin_return_address(0);
}

COUNTED long hands_on(long x) {
    return sees_its_caller(KEEP(x));
}

// Its jump is copied into the stub of each site that calls it.
COUNTED long twice(long x) {
    return KEEP(bare_jump(x, steps[0]) + bare_jump(x, steps[1]));
}

int main(int argc, char **argv) {
    long sum = 0, caller = 0;
    for (long i = 0; i < HOT; i++) {
        sum += direct(i) + after_a_frame(i) + alternate(i) + length(argv[0]);
        sum += short_jump(i) + short_branch(i) + long_branch(i) + bare_jump(i, even);
        sum += twice(i);
        long seen = hands_on(i);
        CHECK(!caller || seen == caller);
        caller = seen;
    }
    printf("%ld\n", sum);
    return 0;
}
