// The runtime's interpreter of seccomp filters agrees with the kernel's.
#include "collector/protocol/bpf.h"

#include <errno.h>
#include <glib.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP(code, k) ((struct sock_filter)BPF_STMT(code, k))
#define CHOOSE(...)                                                                                \
    ((const guint32[]){__VA_ARGS__})[g_test_rand_int_range(                                        \
        0, sizeof((const guint32[]){__VA_ARGS__}) / sizeof(guint32))]

enum { RANDOM_STEPS = 30, CELLS = 2, FILTERS = 300 };

// X is never 0, so that nothing is divided by it.
static struct sock_filter random_step(guint steps_left) {
    guint32 small = g_test_rand_int_range(1, 32), any = CHOOSE(small, g_test_rand_int() | 1);
    guint8 near = g_test_rand_int_range(0, (gint32)MIN(steps_left, 3) + 1);
    guint32 source = CHOOSE(BPF_K, BPF_X);
    const struct sock_filter choices[] = {
        STEP(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 4 * (small % 12)),
        STEP(CHOOSE(BPF_LD, BPF_LDX) | CHOOSE(BPF_IMM, BPF_LEN), any),
        STEP(BPF_LD | BPF_MEM, small % CELLS),
        STEP(CHOOSE(BPF_ST, BPF_STX), small % CELLS),
        STEP(BPF_ALU | CHOOSE(BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV) | source, any),
        STEP(BPF_ALU | CHOOSE(BPF_AND, BPF_OR, BPF_XOR) | source, any),
        STEP(BPF_ALU | CHOOSE(BPF_LSH, BPF_RSH), small),
        STEP(CHOOSE(BPF_ALU | BPF_NEG, BPF_MISC | BPF_TXA), 0),
        STEP(BPF_JMP | BPF_JA, near),
        BPF_JUMP(BPF_JMP | CHOOSE(BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET) | source, any, near, 0),
    };
    return choices[g_test_rand_int_range(0, G_N_ELEMENTS(choices))];
}

// It makes getppid fail with an error number that depends on all it has computed.
static GArray *random_filter(void) {
    const struct sock_filter head[] = {
        STEP(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 1, 0),
        STEP(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        STEP(BPF_MISC | BPF_TAX, 0),
        STEP(BPF_ST, 0),
        STEP(BPF_ST, 1),
    };
    const struct sock_filter tail[] = {
        STEP(BPF_ALU | BPF_ADD | BPF_X, 0), STEP(BPF_LDX | BPF_MEM, 1),
        STEP(BPF_ALU | BPF_XOR | BPF_X, 0), STEP(BPF_ALU | BPF_MUL, 0x9E3779B1),
        STEP(BPF_ALU | BPF_RSH, 25),        STEP(BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO | 0x80),
        STEP(BPF_RET | BPF_A, 0),
    };
    GArray *steps = g_array_new(FALSE, FALSE, sizeof *head);
    g_array_append_vals(steps, head, G_N_ELEMENTS(head));
    for (guint left = RANDOM_STEPS; left-- > 0;) {
        struct sock_filter step = random_step(left);
        g_array_append_val(steps, step);
    }
    return g_array_append_vals(steps, tail, G_N_ELEMENTS(tail));
}

static guint32 ask_kernel(const struct sock_fprog *filter, const __u64 *arguments) {
    pid_t child = fork();
    if (!child) {
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) == 0)
            syscall(SYS_getppid, arguments[0], arguments[1], arguments[2], arguments[3],
                    arguments[4], arguments[5]);
        _exit(errno);
    }
    int status = 0;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    return SECCOMP_RET_ERRNO | WEXITSTATUS(status);
}

static void test_random_filters(void) {
    for (int i = 0; i < FILTERS; i++) {
        g_autoptr(GArray) steps = random_filter();
        struct sock_fprog filter = {steps->len, (struct sock_filter *)steps->data};
        struct seccomp_data call = {.nr = SYS_getppid};
        for (gsize j = 0; j < G_N_ELEMENTS(call.args); j++)
            call.args[j] = (guint64)g_test_rand_int() << 32 | g_test_rand_int_range(0, 32);
        g_assert_cmphex(tt_bpf_run(filter.filter, filter.len, &call), ==,
                        ask_kernel(&filter, call.args));
    }
}

static void test_damaged_filters(void) {
    const struct sock_filter damaged[] = {
        STEP(BPF_LD | BPF_W | BPF_ABS, sizeof(struct seccomp_data)),
        STEP(BPF_LD | BPF_MEM, BPF_MEMWORDS),
        STEP(BPF_ST, BPF_MEMWORDS),
        STEP(BPF_ALU | BPF_DIV | BPF_X, 0),
        STEP(BPF_JMP | BPF_JA, G_MAXUINT32),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(damaged); i++) {
        struct sock_filter steps[] = {damaged[i], STEP(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        g_assert_cmphex(tt_bpf_run(steps, 2, &(struct seccomp_data){0}), ==,
                        SECCOMP_RET_KILL_THREAD);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/bpf/random-filters-return-what-they-do-in-the-kernel", test_random_filters);
    g_test_add_func("/bpf/damaged-filters-allow-nothing", test_damaged_filters);
    return g_test_run();
}
