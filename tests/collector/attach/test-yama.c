// Yama's setting belongs to the whole machine, so its refusals are tested without it.
#include "collector/host/ptrace/permission.h"

#include <string.h>

static void test_each_scope_has_its_remedy(void) {
    g_assert_null(tt_ptrace_explain_yama("0\n"));
    g_assert_nonnull(strstr(tt_ptrace_explain_yama("1\n"), "kernel.yama.ptrace_scope=0"));
    g_assert_nonnull(strstr(tt_ptrace_explain_yama("2\n"), "as root"));
    // Not even root can lower this one.
    g_assert_null(strstr(tt_ptrace_explain_yama("3\n"), "sudo"));
    g_assert_nonnull(strstr(tt_ptrace_explain_yama("3\n"), "ticktree record"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/yama/each-scope-has-its-remedy", test_each_scope_has_its_remedy);
    return g_test_run();
}
