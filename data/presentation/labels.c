// Only functions with the same own name, called namesakes here, can come to look alike by losing
// words. Their words are sorted as in a trie, and each keeps the word at every fork on its way.

#include "data/presentation/labels.h"

#include "data/presentation/name-parts.h"
#include "data/util/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_MEASURED = 2000, // Bytes. No room is that wide, and shaping text is slow.
    FEWEST_LETTERS = 4,      // A name that is cut shorter than this says nothing.
    MOST_RIVALS = 512,       // More names than this with one beginning are not searched.
};

typedef struct {
    guint32 word, needed;
} Need;

typedef struct Member {
    TtId id;
    guint32 rank;      // Among its namesakes, from 1.
    gboolean numbered; // Nothing but its rank tells it apart.
    gboolean settled;  // `needs` and `numbered` are known.
    char *own;
    struct Member *next; // The namesakes form a ring.
    GArray *needs;       // Need; NULL if there are none.
} Member;

struct TtLabels {
    TtSession *session; // Or else:
    const char **names;
    Member *members; // In order of id.
    guint count;
    GMutex lock;       // For what is worked out on demand.
    GPtrArray *sorted; // The different own names, in order.
};

static const char *name_of(const TtLabels *labels, TtId id) {
    return labels->session ? tt_session_function(labels->session, id)->name : labels->names[id];
}

static int by_id(gconstpointer left, gconstpointer right) {
    TtId a = ((const Member *)left)->id, b = ((const Member *)right)->id;
    return (a > b) - (a < b);
}

// `ids` may be NULL for all from 0.
static TtLabels *fill(TtLabels *labels, const TtId *ids, guint count) {
    g_mutex_init(&labels->lock);
    Member *members = labels->members = g_new0(Member, (gsize)count + 1);
    for (guint i = 0; i < count; i++)
        members[i].id = ids ? ids[i] : i;
    if (ids && count)
        qsort(members, count, sizeof *members, by_id);
    g_autoptr(GHashTable) latest = g_hash_table_new(tt_hash_text, g_str_equal);
    for (guint i = 0; i < count; i++) {
        TtId id = members[i].id;
        if (labels->count && members[labels->count - 1].id == id)
            continue;
        Member *member = &members[labels->count++];
        *member = (Member){id, 1, .own = tt_name_own(name_of(labels, id)), .next = member};
        Member *before = g_hash_table_lookup(latest, member->own);
        if (before) {
            member->rank = before->rank + 1;
            member->next = before->next;
            before->next = member;
        }
        g_hash_table_insert(latest, member->own, member);
    }
    return labels;
}

TtLabels *tt_labels_new(const TtSession *session, TtIds functions) {
    TtLabels *labels = g_new0(TtLabels, 1);
    labels->session = tt_session_ref(session);
    return fill(labels, functions.ids, functions.count);
}

TtLabels *tt_labels_new_for_all(const TtSession *session) {
    return tt_labels_new(session, (TtIds){NULL, session->functions->len});
}

static void free_memo(gpointer data) {
    TtLabels *labels = data;
    labels->session = NULL;
    tt_labels_free(labels);
}

TtLabels *tt_labels_of(const TtSession *session) {
    TtSession *origin = (TtSession *)tt_session_origin(session);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&origin->labels.lock);
    if (!origin->labels.value) {
        origin->labels.value = tt_labels_new_for_all(origin);
        origin->labels.free = free_memo;
        tt_session_unref(origin); // Or the two would keep each other.
    }
    return origin->labels.value;
}

TtLabels *tt_labels_new_for_names(const char *const *names, guint count) {
    TtLabels *labels = g_new0(TtLabels, 1);
    labels->names = g_memdup2(names, count * sizeof *names);
    return fill(labels, NULL, count);
}

void tt_labels_free(TtLabels *labels) {
    for (guint i = 0; i < labels->count; i++) {
        g_free(labels->members[i].own);
        g_clear_pointer(&labels->members[i].needs, g_array_unref);
    }
    g_clear_pointer(&labels->session, tt_session_unref);
    g_clear_pointer(&labels->sorted, g_ptr_array_unref);
    g_mutex_clear(&labels->lock);
    g_free(labels->names);
    g_free(labels->members);
    g_free(labels);
}

static void take_apart(const TtLabels *labels, const Member *member, TtNameParts *parts) {
    tt_name_parts_init(parts, name_of(labels, member->id));
    if (labels->session && member->next != member) {
        const TtFunction *function = tt_session_function(labels->session, member->id);
        tt_name_parts_add_place(parts, function->file);
        tt_name_parts_add_place(parts, function->compile_unit);
        tt_name_parts_add_place(parts, tt_session_module_path(labels->session, function));
    }
    for (guint i = 0; member->needs && i < member->needs->len; i++) {
        const Need *need = &g_array_index(member->needs, Need, i);
        g_array_index(parts->words, TtWord, need->word).needed = need->needed;
    }
}

typedef struct {
    Member *member;
    TtNameParts parts;
    guint shared; // How many words it shares with the namesake before it.
} Namesake;

static int compare_bytes(const char *a, gsize a_length, const char *b, gsize b_length) {
    int order = memcmp(a, b, MIN(a_length, b_length));
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_words(const TtWord *a, const TtWord *b) {
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    int order = compare_bytes(a->text + a->qualifier, a->length - a->qualifier,
                              b->text + b->qualifier, b->length - b->qualifier);
    return order ? order : compare_bytes(a->text, a->qualifier, b->text, b->qualifier);
}

static TtWord *word_of(const Namesake *namesake, guint index) {
    GArray *words = namesake->parts.words;
    return index < words->len ? &g_array_index(words, TtWord, index) : NULL;
}

static guint count_shared(const Namesake *a, const Namesake *b) {
    guint i = 0;
    while (word_of(a, i) && word_of(b, i) && compare_words(word_of(a, i), word_of(b, i)) == 0)
        i++;
    return i;
}

static int by_words(gconstpointer left, gconstpointer right) {
    guint shared = count_shared(left, right);
    const TtWord *a = word_of(left, shared), *b = word_of(right, shared);
    return a && b ? compare_words(a, b) : (a != NULL) - (b != NULL);
}

// Marks as much of the word at a fork as differs from that of the next branch.
static void need_word(Namesake *namesake, const Namesake *other, guint index) {
    TtWord *word = word_of(namesake, index);
    const TtWord *rival = word_of(other, index);
    // Where the other has a scope and this one has run out of them, that alone shows.
    if (!word || (rival && rival->kind < word->kind))
        return;
    guint32 length = word->length - word->qualifier, same = 0;
    guint32 rival_length = rival ? rival->length - rival->qualifier : 0;
    while (same < MIN(length, rival_length) &&
           word->text[word->qualifier + same] == rival->text[rival->qualifier + same])
        same++;
    gboolean only_qualifier = rival && same == length && same == rival_length;
    word->needed = MAX(word->needed, same + 1 + (guint32)only_qualifier);
}

// Going through the sorted namesakes in one direction, the stack holds the forks behind the current
// one: the boundaries at which fewer words are shared than at any nearer one.
static void need_forks(Namesake *namesakes, guint count, gboolean forwards) {
    g_autofree guint *stack = g_new(guint, count);
    guint depth = 0;
    for (guint step = 1; step < count; step++) {
        guint boundary = forwards ? step : count - step;
        while (depth && namesakes[stack[depth - 1]].shared >= namesakes[boundary].shared)
            depth--;
        stack[depth++] = boundary;
        for (guint i = 0; i < depth; i++)
            need_word(&namesakes[boundary - !forwards], &namesakes[stack[i] - (guint)forwards],
                      namesakes[stack[i]].shared);
    }
}

static void keep_needs(Namesake *namesake) {
    Member *member = namesake->member;
    member->needs = g_array_new(FALSE, FALSE, sizeof(Need));
    for (guint i = 0; word_of(namesake, i); i++)
        if (word_of(namesake, i)->needed)
            g_array_append_vals(member->needs, &(Need){i, word_of(namesake, i)->needed}, 1);
    member->settled = TRUE;
}

static void settle(const TtLabels *labels, Member *first) {
    g_autoptr(GArray) array = g_array_new(FALSE, TRUE, sizeof(Namesake));
    for (Member *member = first; !array->len || member != first; member = member->next) {
        Namesake namesake = {.member = member};
        take_apart(labels, member, &namesake.parts);
        g_array_append_val(array, namesake);
    }
    g_array_sort(array, by_words);
    Namesake *namesakes = (Namesake *)array->data;
    for (guint i = 1; i < array->len; i++)
        namesakes[i].shared = count_shared(&namesakes[i - 1], &namesakes[i]);
    need_forks(namesakes, array->len, TRUE);
    need_forks(namesakes, array->len, FALSE);

    g_autoptr(GHashTable) seen = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    for (guint i = 0; i < array->len; i++) {
        GString *least = tt_name_parts_join(&namesakes[i].parts, &(TtNameDetail){.word_limit = 1});
        Member *twin = g_hash_table_lookup(seen, least->str);
        if (twin)
            twin->numbered = namesakes[i].member->numbered = TRUE;
        g_hash_table_insert(seen, g_string_free(least, FALSE), namesakes[i].member);
        keep_needs(&namesakes[i]);
        tt_name_parts_clear(&namesakes[i].parts);
    }
}

// One request for a label.
typedef struct {
    TtLabels *labels;
    const Member *member;
    const TtLabelSpace *space;
    TtNameParts parts;
} Fitting;

// Takes the text, and returns it if it fits.
static char *if_fits(const Fitting *fitting, GString *text, gboolean numbered) {
    const TtLabelSpace *space = fitting->space;
    if (numbered)
        g_string_append_printf(text, " #%u", fitting->member->rank);
    gboolean fits = isinf(space->room) ||
                    (text->len <= LONGEST_MEASURED &&
                     (space->measure ? space->measure(text->str, space->data)
                                     : (double)g_utf8_strlen(text->str, -1)) <= space->room);
    return g_string_free(text, !fits);
}

static char *try_detail(const Fitting *fitting, TtNameDetail detail) {
    return if_fits(fitting, tt_name_parts_join(&fitting->parts, &detail),
                   fitting->member->numbered);
}

static char *drop_words(const Fitting *fitting) {
    enum { SHORT = 16, LONG = 40, MOST_SCOPES = 8 };
    static const struct {
        TtLabelStyle style;
        TtNameDetail detail;
    } ladder[] = {
        {TT_LABEL_FULL, {.whole = TRUE}},
        {TT_LABEL_FULL, {FALSE, G_MAXUINT, TRUE, .arguments = G_MAXSIZE, .parameters = G_MAXSIZE}},
        {TT_LABEL_FULL, {FALSE, G_MAXUINT, TRUE, .telling = G_MAXSIZE, .arguments = G_MAXSIZE}},
        {TT_LABEL_FULL, {FALSE, G_MAXUINT, TRUE, .telling = LONG, .arguments = LONG}},
        {TT_LABEL_BRIEF, {FALSE, G_MAXUINT, TRUE, .telling = LONG, .arguments = SHORT}},
        {TT_LABEL_BRIEF, {FALSE, G_MAXUINT, TRUE, .telling = SHORT}},
    };
    char *label = NULL;
    for (gsize i = 0; !label && i < G_N_ELEMENTS(ladder); i++)
        if (ladder[i].style <= fitting->space->style)
            label = try_detail(fitting, ladder[i].detail);
    for (guint scopes = MIN(fitting->parts.scopes, MOST_SCOPES) + 1; !label && scopes-- > 0;) {
        label = try_detail(fitting, (TtNameDetail){.scopes = scopes, .marks = TRUE});
        if (!label && scopes <= 1)
            label = try_detail(fitting, (TtNameDetail){.scopes = scopes});
    }
    for (gsize limit = SHORT; !label && fitting->member->needs && limit >= 4; limit -= 4)
        label = try_detail(fitting, (TtNameDetail){.word_limit = limit});
    return label;
}

static int by_text(gconstpointer a, gconstpointer b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// The index of the first own name that is not less than the first `length` bytes of `text`.
static guint find_sorted(TtLabels *labels, const char *text, gsize length) {
    g_mutex_lock(&labels->lock);
    if (!labels->sorted) {
        labels->sorted = g_ptr_array_new();
        for (guint i = 0; i < labels->count; i++)
            if (labels->members[i].rank == 1)
                g_ptr_array_add(labels->sorted, labels->members[i].own);
        g_ptr_array_sort(labels->sorted, by_text);
    }
    g_mutex_unlock(&labels->lock);
    guint low = 0, high = labels->sorted->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (strncmp(labels->sorted->pdata[middle], text, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Whether no other own name begins with `head` bytes of this one and ends with `tail`.
static gboolean is_unique(TtLabels *labels, const char *own, gsize head, const char *tail) {
    guint first = find_sorted(labels, own, head);
    for (guint i = first; i < labels->sorted->len; i++) {
        const char *other = labels->sorted->pdata[i];
        if (strncmp(other, own, head) != 0)
            break;
        if (i - first == MOST_RIVALS || (g_str_has_suffix(other, tail) && !g_str_equal(other, own)))
            return FALSE;
    }
    return TRUE;
}

// The own name with only `letters` of its characters, in a way that no other name shares.
static char *cut_own(TtLabels *labels, const char *own, glong letters) {
    const glong heads[] = {letters, letters / 2, letters / 3, 2 * letters / 3, 2};
    glong length = g_utf8_strlen(own, -1);
    if (letters >= length)
        return g_strdup(own);
    for (gsize i = 0; i < G_N_ELEMENTS(heads); i++) {
        int head = (int)(g_utf8_offset_to_pointer(own, heads[i]) - own);
        const char *tail = g_utf8_offset_to_pointer(own, length - (letters - heads[i]));
        if (head >= 2 && is_unique(labels, own, (gsize)head, tail))
            return g_strdup_printf("%.*s…%s", head, own, tail);
    }
    int head = (int)(g_utf8_offset_to_pointer(own, letters) - own);
    guint number =
        find_sorted(labels, own, strlen(own) + 1) - find_sorted(labels, own, (gsize)head) + 1;
    return g_strdup_printf("%.*s…#%u", head, own, number);
}

// With the words that tell it from its namesakes, or else with its number.
static char *try_letters(const Fitting *fitting, glong letters, gboolean with_words) {
    const Member *member = fitting->member;
    g_autofree char *own = cut_own(fitting->labels, member->own, letters);
    if (with_words)
        return try_detail(fitting, (TtNameDetail){.word_limit = 8, .own = own});
    return if_fits(fitting, g_string_new(own), member->next != member);
}

static char *cut_letters(const Fitting *fitting, glong fewest, gboolean with_words) {
    glong most = MIN(g_utf8_strlen(fitting->member->own, -1), LONGEST_MEASURED);
    char *best = try_letters(fitting, most, with_words);
    if (best)
        return best;
    for (most--; fewest <= most;) {
        glong letters = (fewest + most) / 2;
        char *label = try_letters(fitting, letters, with_words);
        if (label) {
            g_free(best);
            best = label;
            fewest = letters + 1;
        } else {
            most = letters - 1;
        }
    }
    return best;
}

char *tt_labels_fit(TtLabels *labels, TtId function, const TtLabelSpace *space) {
    Member *member =
        bsearch(&(Member){.id = function}, labels->members, labels->count, sizeof *member, by_id);
    g_return_val_if_fail(member, NULL);
    Fitting fitting = {labels, member, space, {0}};
    gboolean alone = member->next == member;
    if (alone && g_str_equal(member->own, name_of(labels, function)))
        return cut_letters(&fitting, FEWEST_LETTERS, FALSE);
    g_mutex_lock(&labels->lock);
    if (!alone && !member->settled)
        settle(labels, member);
    g_mutex_unlock(&labels->lock);

    take_apart(labels, member, &fitting.parts);
    char *label = drop_words(&fitting);
    if (!label && !alone)
        label = cut_letters(&fitting, 2L * FEWEST_LETTERS, TRUE);
    if (!label)
        label = cut_letters(&fitting, FEWEST_LETTERS, FALSE);
    tt_name_parts_clear(&fitting.parts);
    return label;
}

char *tt_labels_brief(TtLabels *labels, TtId function) {
    return tt_labels_fit(labels, function, &(TtLabelSpace){TT_LABEL_BRIEF, .room = INFINITY});
}

char *tt_label_fit_name(const char *name, const TtLabelSpace *space) {
    g_autoptr(TtLabels) labels = tt_labels_new_for_names(&name, 1);
    return tt_labels_fit(labels, 0, space);
}

char *tt_label_unless_cryptic(char *label) {
    const char *gap = label ? strstr(label, "…") : NULL;
    if (gap && gap != label && !g_str_has_suffix(label, "…") &&
        g_utf8_strlen(label, -1) < 3L * FEWEST_LETTERS)
        g_clear_pointer(&label, g_free);
    return label;
}
