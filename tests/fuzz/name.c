// Fuzzes what is done with a symbol from a profile: demangling, shortening and grouping.
#include "data/demangle/demangle.h"
#include "data/demangle/short-names.h"
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *symbol = g_strndup((const char *)data, size);
    g_autofree char *demangled = tt_demangle(symbol);
    const char *name = demangled ? demangled : symbol;
    g_assert_true(g_utf8_validate(name, -1, NULL));
    g_autofree char *brief = tt_short_name(name), *space = tt_name_namespace(name);
    g_assert_true(g_utf8_validate(brief, -1, NULL) && (*brief || !*name));
    g_assert_true(!space || g_utf8_validate(space, -1, NULL));
    return 0;
}
