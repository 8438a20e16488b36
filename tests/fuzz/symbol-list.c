// Fuzzes the reader of nm's output and of perf maps, also while the file grows.
#include "collector/host/sample/stacks/symbol-list.h"
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    TtSymbolList *list = tt_symbol_list_open(as_file(data, size % 2 ? size : size / 2), &error);
    g_assert_true(!list == !!error);
    if (!list)
        return 0;
    as_file(data, size);
    tt_symbol_list_refresh(list);
    tt_symbol_list_kind(list);
    for (int bit = 0; bit < 64; bit++) {
        const char *name =
            tt_symbol_list_find(list, tt_symbol_list_entry(list) + (1ULL << bit), bit);
        g_assert_cmpuint(name ? strlen(name) : 0, <, size + 1);
    }
    tt_symbol_list_free(list);
    return 0;
}
