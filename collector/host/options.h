// What to run, and how to measure it.
#pragma once

#include <glib-object.h>

typedef enum { TT_METHOD_AUTO, TT_METHOD_HOOKS, TT_METHOD_PATCH, TT_METHOD_SAMPLE } TtMethod;

enum { TT_DEFAULT_MAX_PATHS = 500000 };

// Zero in every field is the default.
typedef struct {
    TtMethod method;
    char *clock; // "tsc", "wall" or "cpu".
    gboolean time_every_call;
    gboolean start_paused;
    gboolean no_library_calls;
    gboolean memory;     // Record allocations too.
    gboolean standalone; // For a trace.log, which has rows only for functions.
    gboolean attached;   // The program was running already. Attaching sets it.
    guint max_paths;
    guint sample_rate; // Hz.
    char *symbols;     // For sampling: an ELF file or a list of addresses and names.
    // Glob patterns. A function's match its symbol or its name, a module's its path or file name.
    GStrv include, exclude;
    GStrv include_modules, exclude_modules;
    GStrv time; // Functions that keep their timers, however short and frequent their calls.
    // If not NULL, told from any thread how far the planning of a large module is, from 0 to 1.
    void (*on_progress)(const char *path, double part, GObject *data);
    GObject *progress_data; // Or NULL.
} TtRecordOptions;

typedef struct {
    GStrv argv;
    const char *folder; // NULL for the current one.
    GStrv environment;  // The whole of it; NULL for Ticktree's own.
    // A terminal device for the program's streams, in a session of its own. With NULL the
    // program shares Ticktree's streams and its other inherited descriptors.
    const char *terminal;
    // If not NULL, called in the child just before exec; it must be async-signal-safe.
    void (*child_setup)(gpointer data);
    gpointer child_data;
} TtCommand;

// Copies deeply into `to`, which holds nothing yet.
void tt_record_options_copy(TtRecordOptions *to, const TtRecordOptions *from);
void tt_record_options_clear(TtRecordOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtRecordOptions, tt_record_options_clear)
