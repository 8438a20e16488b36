// Describes which part of a session to look at; `report` and the window share it.
//
// It names things by text and not by id, so it applies to the next snapshot of a run as well.
#pragma once

#include "data/analysis/filter/time-range.h"

typedef enum {
    TT_FILTER_BY_THREAD,      // Keeps the threads with this id or name.
    TT_FILTER_BY_PROCESS,     // Keeps the processes with this id, command or program name.
    TT_FILTER_BY_FOCUS,       // Keeps a function and what it calls. A second one looks within that.
    TT_FILTER_BY_FOLD,        // Hides a function, and gives its func time to its callers.
    TT_FILTER_BY_FOLD_MODULE, // The same for every function of a module.
    TT_FILTER_BY_MODULE,      // Keeps a module's functions, and leaves out the time of all others.
} TtFilterKind;

typedef enum {
    TT_GROUP_NONE,
    TT_GROUP_MODULE,
    TT_GROUP_FILE,
    TT_GROUP_NAMESPACE,
} TtGrouping;

// A function goes by its symbol, its name, its name without parameters, or its group's name; a
// module by its path or file name. A pattern that is nothing's whole name may use * and ?.
typedef struct {
    TtFilterKind kind;
    char *pattern;
    char *label;                        // What to call the thing chosen; valid UTF-8.
    char *module, *file, *compile_unit; // If not NULL, these tell apart functions with one symbol.
} TtFilterRule;

// The range applies first, then the rules in the order of their kinds, and grouping last. Several
// rules that keep threads, processes or modules add up.
typedef struct {
    GArray *rules;    // TtFilterRule; g_array_remove_index() frees one.
    TtInterval range; // Of time; TT_WHOLE_RUN at first.
    TtGrouping grouping;
    gboolean only_counted;  // Folds every function whose calls were not counted.
    gboolean only_compiled; // Folds every inlined function.
    gboolean only_own;      // Folds the system's code into the user's; see system-code.h.
    gboolean lenient;       // A rule that matches nothing is no error, as suits a live view.
} TtFilter;

TtFilter *tt_filter_new(void);
TtFilter *tt_filter_copy(const TtFilter *filter);
void tt_filter_free(TtFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtFilter, tt_filter_free)

void tt_filter_add(TtFilter *filter, TtFilterKind kind, const char *pattern);

// Adds a rule for one thread, process, function or module of `session`, whichever `kind` takes.
void tt_filter_add_id(TtFilter *filter, TtFilterKind kind, const TtSession *session, TtId id);

gboolean tt_filter_is_empty(const TtFilter *filter);
gboolean tt_filter_has_range(const TtFilter *filter);

// Whether it asks for anything but a range.
gboolean tt_filter_has_rules(const TtFilter *filter);

// A filter's scope is its range, and its rules for threads and processes.
void tt_filter_copy_scope(TtFilter *filter, const TtFilter *from);
gboolean tt_filter_has_same_scope(const TtFilter *a, const TtFilter *b);

// A translated phrase in plain text, such as "Focused on parse".
char *tt_filter_rule_describe(const TtFilterRule *rule);

// Takes "none", "module", "file" or "namespace".
gboolean tt_grouping_parse(const char *name, TtGrouping *grouping, GError **error);
