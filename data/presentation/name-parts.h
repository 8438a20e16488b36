// A function's name taken apart into words, and put together again from some of them, for labels.c.
#pragma once

#include "data/demangle/short-names.h"

typedef enum {
    TT_WORD_SCOPE,   // A namespace, class or package.
    TT_WORD_OMITTED, // A name or a sign among the template arguments or the parameters.
    TT_WORD_PLACE,   // A file or module.
} TtWordKind;

typedef struct {
    const char *text;
    guint32 length;
    guint32 qualifier; // The bytes before its last component, as "std::" in "std::vector".
    TtWordKind kind;
    guint32 owner; // The index of its omission.
    // The bytes of its last component that tell it from others; 0 if it is not needed for that,
    // and more than there are if its qualifier is.
    guint32 needed;
} TtWord;

typedef struct {
    char *whole, *bare; // Valid UTF-8.
    const char *own;    // The end of `bare` that follows the scopes.
    GArray *omissions;  // TtNameOmission
    // TtWord, the most telling first: scopes from the inside out, omissions, and places.
    GArray *words;
    guint scopes;
} TtNameParts;

// Only the function's own name: "find" of "ns::Map<K, V>::find(K const&)".
char *tt_name_own(const char *name);

void tt_name_parts_init(TtNameParts *parts, const char *name);
void tt_name_parts_clear(TtNameParts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtNameParts, tt_name_parts_clear)

// `text` is borrowed, and may be NULL.
void tt_name_parts_add_place(TtNameParts *parts, const char *text);

// What to show besides the needed words. All zeros give the least.
typedef struct {
    gboolean whole;   // The name as it is.
    guint scopes;     // The innermost scopes.
    gboolean marks;   // "<…>" for template arguments.
    gsize telling;    // Omissions of up to this many bytes that hold a needed word.
    gsize arguments;  // Template arguments of up to this many bytes.
    gsize parameters; // And parameters.
    gsize word_limit; // Needed words are cut after this many bytes where they can be; 0 for never.
    const char *own;  // Stands in for the function's own name.
} TtNameDetail;

GString *tt_name_parts_join(const TtNameParts *parts, const TtNameDetail *detail);
