// Calls bcmp as rustc does in a hash table: through a register that it saves around the call.
// The C library has one implementation for that and for memcmp, which is called as usual.
#include <string.h>

#define NAME "_ZN5words7compare17h0123456789abcdefE"

enum { CALLS = 200000, SIZE = 8192 };

int compare(const void *left, const void *right, size_t size) __asm__(NAME);

__asm__(".text\n"
        ".type " NAME ", @function\n" NAME ":\n"
        ".cfi_startproc\n"
        "sub $24, %rsp\n"
        ".cfi_adjust_cfa_offset 24\n"
        "xor %ecx, %ecx\n"
        "mov bcmp@GOTPCREL(%rip), %r9\n"
        "mov %r9, 8(%rsp)\n"
        "call *%r9\n"
        "mov 8(%rsp), %r9\n"
        "add $24, %rsp\n"
        ".cfi_adjust_cfa_offset -24\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size " NAME ", . - " NAME "\n");

int main(void) {
    static char left[SIZE], right[SIZE];
    int differences = 0;
    for (int i = 0; i < CALLS; i++)
        differences += memcmp(left, right, SIZE - i % 8) != 0;
    for (int i = 0; i < CALLS; i++)
        differences += compare(left, right, SIZE) != 0;
    return differences;
}
