// Names shortened to a width.

#include "tests/data/sample.h"

#include "data/presentation/labels.h"

#include <string.h>

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

// The labels of the names, joined by " | ".
static char *fit(const char *const *names, TtLabelStyle style, double room) {
    guint count = g_strv_length((char **)names);
    g_autoptr(TtLabels) labels = tt_labels_new_for_names(names, count);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autofree char *label = tt_labels_fit(labels, i, &(TtLabelSpace){style, .room = room});
        g_string_append_printf(text, "%s%s", i ? " | " : "", label ? label : "-");
    }
    return g_string_free(text, FALSE);
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static void a_name_grows_with_the_room(void) {
    const char *const *name = NAMES("int ns::Map<Key, Value>::find<Key>(Key const&) const");
    assert_text(fit(name, TT_LABEL_FULL, 60), name[0]);
    assert_text(fit(name, TT_LABEL_FULL, 50), "ns::Map<Key, Value>::find<Key>(Key const&) const");
    assert_text(fit(name, TT_LABEL_FULL, 30), "ns::Map<Key, Value>::find<Key>");
    assert_text(fit(name, TT_LABEL_BRIEF, 60), "ns::Map<Key, Value>::find<Key>");
    assert_text(fit(name, TT_LABEL_FULL, 20), "ns::Map<…>::find<…>");
    assert_text(fit(name, TT_LABEL_FULL, 10), "…Map::find");
    assert_text(fit(name, TT_LABEL_FULL, 4), "find");
    assert_text(fit(name, TT_LABEL_FULL, 3), "-");
}

static void namesakes_keep_what_tells_them_apart(void) {
    assert_text(
        fit(NAMES("float tax<float>(float)", "double tax<double>(double)"), TT_LABEL_BRIEF, 11),
        "tax<float> | tax<double>");
    assert_text(
        fit(NAMES("app::Map::find(int)", "app::Set::find(int)", "find"), TT_LABEL_BRIEF, 10),
        "…Map::find | …Set::find | find");
    assert_text(fit(NAMES("put(" STRING " const&, int)", "put(" STRING " const&, long)"),
                    TT_LABEL_BRIEF, 20),
                "put(…int) | put(…long)");
    assert_text(fit(NAMES("dub.json.enforceJson!(\"json.d\", 1021).enforceJson(bool)",
                          "dub.json.enforceJson!(\"json.d\", 1187).enforceJson(bool)"),
                    TT_LABEL_BRIEF, 21),
                "…enforceJson!(…1021) | …enforceJson!(…1187)");
    assert_text(
        fit(NAMES("<app::Id as core::fmt::Debug>::fmt", "<app::Id as core::fmt::Display>::fmt"),
            TT_LABEL_BRIEF, 18),
        "…Id<…Debug>::fmt | …Id<…Display>::fmt");
}

static void a_closure_keeps_the_name_of_its_function(void) {
    assert_text(fit(NAMES("app::parser::parse::{{closure}}", "net/http.serve.func1",
                          "app.parse_all.constprop.0"),
                    TT_LABEL_BRIEF, 22),
                "…parse::{{closure}} | net/http.serve.func1 | …parse_all.constprop.0");
}

static void long_words_are_cut_where_they_are_alike(void) {
    assert_text(fit(NAMES("pthread_mutex_lock", "pthread_mutex_unlock", "sqlite3VdbeExec"),
                    TT_LABEL_BRIEF, 13),
                "pthrea…x_lock | pthrea…unlock | sqlite3VdbeE…");
}

static void static_functions_show_their_place(void) {
    g_autoptr(TtSession) session =
        sample_bare(TT_UNIT_NS, "init@app@src/a.c 1 1, init@app@src/b.c 1 1, init@app@lib/b.c 1 1");
    g_autoptr(TtLabels) labels = tt_labels_new_for_all(session);
    assert_text(tt_labels_brief(labels, 0), "init (a.c)");
    assert_text(tt_labels_brief(labels, 1), "init (src/b.c)");
    g_autoptr(TtLabels) one = tt_labels_new(session, (TtIds){(TtId[]){2, 2}, 2});
    assert_text(tt_labels_brief(one, 2), "init");
}

static void no_two_labels_are_alike_at_any_width(void) {
    static const char *const pieces[] = {"a",  "long_name_", "b::",  "<",      ">",
                                         "(",  ")",          "int",  ", ",     "é",
                                         "!(", ".",          "\xff", " const", "*"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < 1500; i++) {
        GString *parts[2] = {g_string_new(NULL), g_string_new(NULL)};
        for (int count = g_rand_int_range(random, 0, 8); count > 0; count--)
            g_string_append(parts[count % 2],
                            pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_ptr_array_add(names, g_strdup_printf(i % 2 ? "f<%s>::get(%s)" : "x%s%s", parts[0]->str,
                                               parts[1]->str));
        g_string_free(parts[0], TRUE);
        g_string_free(parts[1], TRUE);
    }
    g_autoptr(TtLabels) labels = tt_labels_new_for_names((const char **)names->pdata, names->len);
    for (int room = 4; room < 40; room += 3) {
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (guint i = 0; i < names->len; i++) {
            char *label = tt_labels_fit(labels, i, &(TtLabelSpace){TT_LABEL_FULL, .room = room});
            g_assert_true(label || room < 16);
            if (!label)
                continue;
            g_assert_true(g_utf8_validate(label, -1, NULL));
            g_assert_cmpint(g_utf8_strlen(label, -1), <=, room);
            g_assert_cmpstr(g_hash_table_lookup(seen, label), ==, NULL);
            g_hash_table_insert(seen, label, names->pdata[i]);
        }
    }
}

#define ADD(test) g_test_add_func("/labels/" #test, test)

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD(a_name_grows_with_the_room);
    ADD(namesakes_keep_what_tells_them_apart);
    ADD(a_closure_keeps_the_name_of_its_function);
    ADD(long_words_are_cut_where_they_are_alike);
    ADD(static_functions_show_their_place);
    ADD(no_two_labels_are_alike_at_any_width);
    return g_test_run();
}
