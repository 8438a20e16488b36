// Demangling, short names and namespaces.
#include "data/demangle/demangle.h"
#include "data/demangle/short-names.h"

#include <pthread.h>
#include <string.h>

static void assert_name(const char *symbol, const char *expected) {
    g_autofree char *name = tt_demangle(symbol);
    g_assert_cmpstr(name, ==, expected);
}

static void decodes_each_language(void) {
    assert_name("main", NULL);
    assert_name("_Z", NULL);
    assert_name("_DYNAMIC", NULL);
    assert_name("größe", NULL);
    assert_name("a\xFF", "a\uFFFD");
    assert_name("_Z4workv", "work()");
    assert_name("__Z4workv", "work()");
    assert_name("_Z4workv.cold", "work() [clone .cold]");
    assert_name("_Znwm@plt", "operator new(unsigned long)@plt");
    assert_name("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_name("_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.42",
                "app::main::{{closure}}");
    assert_name("_RNvNtCs1234_3app4util4step", "app::util::step");
    assert_name("_Dmain", "D main");
    assert_name("_D3app4stepFiZv", "app.step(int)");
    assert_name("_DThn16_3app3Box4stepMFiZv", "non-virtual thunk to app.Box.step(int)");
    assert_name("_DTi16_D3app3Box4stepMFiZv", "non-virtual thunk to app.Box.step(int)");
    assert_name("_D3app7größeFZv", "app.größe()");
    assert_name("_D3app4stepFiZv.7", "app.step(int) [clone .7]");
}

static void applies_the_remedies_for_d(void) {
    assert_name("__D3app4stepFiZv", "app.step(int)");
    assert_name("_D3app4stepFNkMPiZv", "app.step(scope return int*)");
    // 0xDB repeats 4 bytes from 4 back, and 0x80 0x84 0x84 is its long form.
    assert_name("_D3app\xDB"
                "4stepFZv",
                "app.app.step()");
    assert_name("_D3app\x80\x84\x84"
                "4stepFZv",
                "app.app.step()");
    assert_name("_D3std4conv16__T2toTAyaZ2to0123456789ABCDEF", "std.conv.to!(…)");
    assert_name("_D3std5stdio__T7writelnTiZQ", "std.stdio.writeln!(…)");
    assert_name("_D3app5outer99cut", "app.outer");
    assert_name("_D3app\xFF\xFF\x80", "app");
}

static GString *repeat(const char *before, const char *part, guint count, const char *after) {
    GString *text = g_string_new(before);
    for (guint i = 0; i < count; i++)
        g_string_append(text, part);
    return g_string_append(text, after);
}

static void assert_repeated(GString *symbol, GString *expected) {
    assert_name(symbol->str, expected->str);
    g_string_free(symbol, TRUE);
    g_string_free(expected, TRUE);
}

static void decodes_long_names(void) {
    assert_repeated(repeat("_Z1fi", "i", 600, ""), repeat("f(int", ", int", 600, ")"));
    assert_repeated(repeat("_Z1f", "9parameter", 300, "i"),
                    repeat("f(", "parameter, ", 300, "int)"));
    assert_repeated(repeat("_D1fF", "i", 30000, "iZv"), repeat("f(", "int, ", 30000, "int)"));
    assert_repeated(repeat("_D1fF", "P", 30000, "iZv"), repeat("f(int", "*", 30000, ")"));
}

static void assert_bounded(GString *symbol) {
    g_autofree char *name = tt_demangle(symbol->str);
    g_assert_cmpuint(name ? strlen(name) : 0, <=, 256 * symbol->len);
    g_string_free(symbol, TRUE);
}

// Each type is a pair of the one before, so the last would take 2^60 bytes to print.
static GString *doubling_cxx(const char *before, guint first, const char *after) {
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    GString *symbol = g_string_new(before);
    for (guint i = first; i < first + 60; i++)
        g_string_append_printf(symbol, "S_IS%c%c_S%c%c_E", digits[i / 36], digits[i % 36],
                               digits[i / 36], digits[i % 36]);
    return g_string_append(symbol, after);
}

static void survives_hostile_names(void) {
    g_autoptr(GString) pairs = doubling_cxx("_Z1f1PIiiE", 0, "");
    assert_name(pairs->str, "f(…)");
    // The search for a parameter pack walks the whole of such a type, and prints nothing.
    assert_bounded(doubling_cxx("_Z1fDp1PI1PIiiE", 1, "E"));
    assert_bounded(repeat("_Z1f", "P", 100000, "i"));
    assert_bounded(repeat("_Z1f", "1aI", 30000, ""));
    assert_bounded(repeat("_RNvC1a", "I", 30000, ""));
    assert_bounded(g_string_new("_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1c"));
    assert_bounded(repeat("_D1a", "FS1a", 60, ""));
    assert_bounded(repeat("_D1a", "\xB8\xFF\x81", 30000, ""));

    // An associative array from the type before to the same.
    g_autoptr(GString) arrays = g_string_new("_D3app1fFHiiHQeQg");
    for (int i = 0; i < 60; i++)
        g_string_append(arrays, "HQgQi");
    assert_name(g_string_append(arrays, "Zv")->str, "app.f");
}

static gpointer alternate_hostile_and_long(gpointer letter) {
    for (int round = 0; round < 3; round++) {
        g_autoptr(GString) endless = doubling_cxx("_Z1fDp1PI1PIiiE", 1, "E");
        assert_name(endless->str, "f(…)");
        g_autofree char *name = g_strnfill(2000, (char)GPOINTER_TO_INT(letter));
        assert_repeated(repeat("_Z2000", name, 1, "v"), repeat("", name, 1, "()"));
    }
    return NULL;
}

// Each hostile name ends the process that demangles it, and must take no other name with it.
static void hostile_names_spoil_no_others(void) {
    GThread *other = g_thread_new("other", alternate_hostile_and_long, GINT_TO_POINTER('a'));
    alternate_hostile_and_long(GINT_TO_POINTER('b'));
    g_thread_join(other);
}

static gpointer demangle_deep_names(gpointer data) {
    assert_bounded(repeat("_D1fF", "P", 130000, "iZv"));
    assert_bounded(repeat("_Z1f", "P", 130000, "i"));
    return NULL;
}

static void deep_names_take_none_of_the_callers_stack(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * 1024);
    g_assert_cmpint(pthread_create(&thread, &attributes, demangle_deep_names, NULL), ==, 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void shortens_and_finds_namespaces(void) {
    static const char *const cases[][3] = {
        {"main", "main", NULL},
        {"", "", NULL},
        {"D main", "D main", NULL},
        {"step.part.0", "step.part.0", NULL},
        {"libz.so.1+0x2f00", "libz.so.1+0x2f00", NULL},
        {"[unknown in libc.so]", "[unknown in libc.so]", NULL},
        {"load (a < b", "load (a < b", NULL},
        {"<unknown>", "<unknown>", NULL},
        {"work() [clone .cold]", "work [clone .cold]", NULL},
        {"int ns::Map<K, V>::find<int>(K const&) const", "ns::Map<…>::find<…>", "ns::Map"},
        {"std::vector<int> const& f<(1>2)>(int)", "f<…>", NULL},
        {"(anonymous namespace)::f(int)", "(anonymous namespace)::f", "(anonymous namespace)"},
        {"a::name[abi:cxx11]()", "a::name", "a"},
        {"a::operator()(int) const &", "a::operator()", "a"},
        {"a::operator<<(int)", "a::operator<<", "a"},
        {"bool a::operator< <int>(int)", "a::operator< <…>", "a"},
        {"a::operator std::string() const", "a::operator std::string", "a"},
        {"operator new(unsigned long)", "operator new", NULL},
        {"f(int)::{lambda(int)#1}::operator()(int) const", "f::{lambda#1}::operator()",
         "f::{lambda#1}"},
        {"non-virtual thunk to a::b::f()", "non-virtual thunk to a::b::f", "a::b"},
        {"<alloc::vec::Vec<T> as core::ops::Drop>::drop", "alloc::vec::Vec<…>::drop",
         "alloc::vec::Vec"},
        {"core::ptr::drop_in_place::<fn() -> u8>", "core::ptr::drop_in_place<…>", "core::ptr"},
        {"std.conv.to!(int, \")\").to(immutable(char)[])", "std.conv.to!(…)", "std.conv"},
        {"std.stdio.File.write(int) const", "std.stdio.File.write", "std.stdio.File"},
        {"net/http.(*Server).Serve", "net/http.(*Server).Serve", "net/http.(*Server)"},
        {" | ", " | ", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = tt_short_name(cases[i][0]);
        g_autofree char *space = tt_name_namespace(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
        g_assert_cmpstr(space, ==, cases[i][2]);
    }
}

static void shortens_any_text(void) {
    static const char *const parts[] = {"<", ">",  "(",  ")",        "::", ".", " ",    "!",  "[",
                                        "]", "\"", "'a", "operator", "é",  "a", " as ", "->", "{"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 50000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 1, 12); count > 0; count--)
            g_string_append(text, parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
        g_autofree char *exact = g_strdup(text->str), *name = tt_short_name(exact);
        g_autofree char *space = tt_name_namespace(exact);
        g_assert_true(*name && g_utf8_validate(name, -1, NULL));
        g_assert_true(!space || (*space && g_utf8_validate(space, -1, NULL)));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/names/decodes-each-language", decodes_each_language);
    g_test_add_func("/names/applies-the-remedies-for-d", applies_the_remedies_for_d);
    g_test_add_func("/names/decodes-long-names", decodes_long_names);
    g_test_add_func("/names/survives-hostile-names", survives_hostile_names);
    g_test_add_func("/names/shortens-and-finds-namespaces", shortens_and_finds_namespaces);
    g_test_add_func("/names/shortens-any-text", shortens_any_text);
    g_test_add_func("/names/hostile-names-spoil-no-others", hostile_names_spoil_no_others);
    g_test_add_func("/names/deep-names-take-none-of-the-callers-stack",
                    deep_names_take_none_of_the_callers_stack);
    return g_test_run();
}
