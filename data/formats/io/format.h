// What a format is: its reader, its writer, and the options that they take.
#pragma once

#include "data/model/builder.h"

#include <gio/gio.h>
#include <stdio.h>

typedef struct {
    const char *symbols;     // The program that a gmon.out belongs to.
    const char *event;       // An event that the file must have, or NULL; see tt_event_choose().
    double ticks_per_second; // The user's frequency for ticks; 0 to take the file's.
    GCancellable *cancellable;
    void (*progress)(double fraction, gpointer data); // Called on the reading thread.
    gpointer progress_data;
    const TtInterval *range; // For tt_merge_files(): the part of each run to keep, or NULL.
} TtReadOptions;

typedef struct {
    const char *order; // The link order algorithm; NULL for the format's default.
    GCancellable *cancellable;
    GPtrArray *notes;        // If not NULL, gains an owned string for each thing that was left out.
    gboolean with_arguments; // Name programs with their arguments. A session always does.
    const char *backup;      // If not NULL, the file that is replaced stays under this name.
} TtWriteOptions;

typedef struct TtInput TtInput;

// Whether a file that starts with `head` is in this format. A NUL follows the `size` bytes.
typedef gboolean TtRecogniser(const char *head, gsize size);

// Returns FALSE once `input` holds an error.
typedef gboolean TtReader(TtInput *input, TtBuilder *builder, const TtReadOptions *options);

// `options` is never NULL. The caller checks `out` for write errors, so a writer need not.
typedef gboolean TtWriter(const TtSession *session, FILE *out, const TtWriteOptions *options,
                          GError **error);

typedef struct {
    const char *name;        // For --format and TtInfo.format.
    const char *label;       // For menus; translate it with _().
    const char *description; // One sentence on who takes the format; translate it with _().
    const char *file_name;   // The usual name of such a file.
    gboolean binary;         // Unfit for a terminal.
    gboolean link_order;     // It takes TtWriteOptions.order.
    gboolean names_programs; // It takes TtWriteOptions.with_arguments.
    gboolean is_session;     // It holds everything, so only its owner may read it.
    gboolean may_be_empty;   // A file with no functions opens, and its warnings say why.
    gboolean has_events;     // Its reader takes TtReadOptions.event as a name in the file.
    gboolean ranks;          // It is written with running time unless another event is asked for.
    TtRecogniser *recognise;
    TtReader *read;  // NULL if the format is only written.
    TtWriter *write; // NULL if it is only read.
    const char *(*obstacle)(const TtSession *session);
} TtFormat;

// For writers: the title, with or without the program's arguments; empty if there is none.
char *tt_write_title(const TtSession *session, const TtWriteOptions *options);

// For writers: tells the user of something that the format cannot hold.
void tt_write_note(const TtWriteOptions *options, const char *format, ...) G_GNUC_PRINTF(2, 3);
