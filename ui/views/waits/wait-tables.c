#include "ui/views/waits/wait-tables.h"

#include "data/analysis/waits/wait-words.h"
#include "data/demangle/short-names.h"
#include "data/presentation/units.h"
#include "ui/presentation/describe.h"

#include <glib/gi18n.h>

enum { SHOWN_CALLERS = 3, TOOLTIP_CALLERS = 12, MOST_HOLDERS = 12, MOST_STEPS = 256 };

enum { WHAT, TIME, ELAPSED, COUNT, MEDIAN, LONGEST, THREADS, WHERE };
enum { DETAIL_TEXT, DETAIL_SHARE, DETAIL_SOURCE };

static const TtTableColumn columns[] = {
    {"what", N_("Waiting For"), N_("The kind of wait, and its lock, file or socket"), 18,
     TT_TABLE_COLUMN_TEXT},
    {"time", N_("Time"), N_("The waiting, summed over threads"), 0, 0},
    {"elapsed", N_("Of Run"), N_("The share of the elapsed time that went to this wait"), 0, 0},
    {"count", N_("Count"), N_("How often it waited; ≈ marks an estimate from samples"), 0, 0},
    {"median", N_("Median"), N_("Half of the waits were shorter"), 0, 0},
    {"longest", N_("Longest"), N_("The longest wait that was seen"), 0, 0},
    {"threads", N_("Threads"), N_("How many threads waited here"), 0, TT_TABLE_COLUMN_HIDDEN},
    {"where", N_("Where"), N_("The function that waited, and its callers"), 20,
     TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
};

static const TtTableColumn detail_columns[] = {
    {"text", N_("Holders and Call Path"),
     N_("Where the lock was held, and where the thread waited"), 30,
     TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
    {"share", N_("Of Wait"), N_("The share of the wait in which the holder was there"), 0, 0},
    {"source", N_("Source"), N_("The line of the call"), 16, TT_TABLE_COLUMN_TEXT},
};

TtWaitList **tt_wait_list_box_new(const TtSession *session) {
    TtWaitList **box = g_atomic_rc_box_new(TtWaitList *);
    *box = tt_wait_list_new(session);
    return box;
}

static void clear_box(gpointer box) {
    tt_wait_list_free(*(TtWaitList **)box);
}

void tt_wait_list_box_release(gpointer box) {
    g_atomic_rc_box_release_full(box, clear_box);
}

TtWaitRows *tt_wait_rows_new(TtWaitList **list, guint first, guint count) {
    return g_memdup2(&(TtWaitRows){g_atomic_rc_box_acquire(list), first, count},
                     sizeof(TtWaitRows));
}

void tt_wait_rows_free(gpointer rows) {
    tt_wait_list_box_release(((TtWaitRows *)rows)->list);
    g_free(rows);
}

static double number(gconstpointer data, guint row, guint column) {
    const TtWaitList *list = *((const TtWaitRows *)data)->list;
    const TtWaitRow *wait = tt_wait_rows_at(data, row);
    const double figures[] = {
        [TIME] = (double)wait->time,
        [ELAPSED] = list->session->info.sampling.partial ? NAN : wait->elapsed / list->elapsed,
        [COUNT] = wait->count,
        [MEDIAN] = tt_figure_value(wait->median),
        [LONGEST] = tt_figure_value(wait->longest),
        [THREADS] = wait->threads,
    };
    return figures[column];
}

// The column is narrow, and the kind already says which library function it was.
static TtWaitPlace own_place(const TtWaitRow *wait) {
    return wait->place.caller == TT_NO_ID ? wait->place
                                          : (TtWaitPlace){wait->place.caller, TT_NO_ID};
}

static void fill_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    const TtWaitList *list = *((const TtWaitRows *)data)->list;
    const TtWaitRow *wait = tt_wait_rows_at(data, row);
    if (column == WHAT) {
        g_autofree char *target = tt_wait_row_target(wait);
        cell->text = g_strjoin(": ", tt_wait_kind_label(wait->kind), target, NULL);
    } else if (column == WHERE) {
        cell->text = tt_wait_place_text(list, own_place(wait), SHOWN_CALLERS);
        cell->tooltip = tt_wait_place_text(list, wait->place, TOOLTIP_CALLERS);
    } else if (column == COUNT) {
        cell->text = tt_wait_row_count(wait);
    } else if (!isnan(number(data, row, column))) {
        double value = number(data, row, column);
        cell->text = column == ELAPSED   ? tt_units_percent(value)
                     : column == THREADS ? tt_units_count(value)
                                         : tt_units_nanoseconds(value);
        cell->bar = column == ELAPSED ? MIN(value, 1) : 0;
    }
    if (!cell->text)
        cell->text = g_strdup("");
}

static const char *sort_text(gconstpointer data, guint row, guint column) {
    const TtWaitRow *wait = tt_wait_rows_at(data, row);
    TtId frame = wait->place.caller != TT_NO_ID ? wait->place.caller : wait->place.call;
    if (column == WHAT)
        return tt_wait_kind_label(wait->kind);
    return frame == TT_NO_ID
               ? NULL
               : tt_wait_frame_name((*((const TtWaitRows *)data)->list)->session, frame);
}

static TtId function_of(gconstpointer data, guint row) {
    return tt_wait_list_function(*((const TtWaitRows *)data)->list,
                                 tt_wait_rows_at(data, row)->place);
}

const TtTableSpec tt_waits_table = {.name = "waits",
                                    .label = N_("Waits"),
                                    .columns = columns,
                                    .column_count = G_N_ELEMENTS(columns),
                                    .sort_column = TIME,
                                    .cell = fill_cell,
                                    .number = number,
                                    .text = sort_text,
                                    .function = function_of};

static void clear_detail(gpointer detail) {
    g_free(((TtWaitDetail *)detail)->text);
}

// Takes `text`.
static void add_line(TtWaitDetails *details, char *text, double share, TtId frame) {
    g_array_append_vals(details->lines, &(TtWaitDetail){text, share, frame}, 1);
}

static void add_step(TtWaitDetails *details, TtId frame, gboolean is_first) {
    g_autofree char *name = tt_short_name(tt_wait_frame_name((*details->list)->session, frame));
    add_line(details, g_strdup_printf(is_first ? _("waited in %s") : _("called by %s"), name), NAN,
             frame);
}

TtWaitDetails *tt_wait_details_new(const TtWaitRows *rows, guint row) {
    const TtWaitList *list = *rows->list;
    const TtWaitRow *wait = tt_wait_rows_at(rows, row);
    TtWaitDetails *details = g_new(TtWaitDetails, 1);
    *details = (TtWaitDetails){g_atomic_rc_box_acquire(rows->list),
                               g_array_new(FALSE, FALSE, sizeof(TtWaitDetail))};
    g_array_set_clear_func(details->lines, clear_detail);
    double whole = (double)MAX(wait->time, 1);
    for (guint i = 0; i < MIN(wait->holders->len, MOST_HOLDERS); i++) {
        const TtLockHolder *holder = &g_array_index(wait->holders, TtLockHolder, i);
        add_line(details, tt_lock_holder_text(list, holder, TOOLTIP_CALLERS),
                 (double)holder->time / whole, holder->place.caller);
    }
    gint64 unheld;
    const char *reason = tt_wait_row_unheld(wait, &unheld);
    if (reason)
        add_line(details, g_strdup(reason), (double)unheld / whole, TT_NO_ID);
    if (wait->place.call != TT_NO_ID)
        add_step(details, wait->place.call, TRUE);
    TtId at = wait->place.caller;
    for (guint i = 0; at != TT_NO_ID && i < MOST_STEPS; i++, at = tt_wait_list_caller(list, at))
        add_step(details, at, i == 0 && wait->place.call == TT_NO_ID);
    return details;
}

void tt_wait_details_free(gpointer data) {
    g_autofree TtWaitDetails *details = data;
    g_array_unref(details->lines);
    tt_wait_list_box_release(details->list);
}

static const TtWaitDetail *detail_at(gconstpointer data, guint row) {
    return &g_array_index(((const TtWaitDetails *)data)->lines, TtWaitDetail, row);
}

static const TtWaitFrame *detail_frame(gconstpointer data, guint row) {
    TtId frame = detail_at(data, row)->frame;
    return frame == TT_NO_ID
               ? NULL
               : tt_wait_frame((*((const TtWaitDetails *)data)->list)->session, frame);
}

static void fill_detail(gconstpointer data, guint row, guint column, TtCell *cell) {
    const TtWaitDetail *detail = detail_at(data, row);
    const TtWaitFrame *frame = detail_frame(data, row);
    if (column == DETAIL_TEXT) {
        cell->text = g_strdup(detail->text);
    } else if (column == DETAIL_SHARE && !isnan(detail->share)) {
        cell->text = tt_units_percent(detail->share);
        cell->bar = MIN(detail->share, 1);
    } else if (column == DETAIL_SOURCE && frame && frame->file) {
        cell->text = tt_describe_place(frame->file, frame->line);
    } else {
        cell->text = g_strdup("");
    }
}

static double detail_number(gconstpointer data, guint row, guint column) {
    return detail_at(data, row)->share;
}

static const char *detail_text(gconstpointer data, guint row, guint column) {
    const TtWaitFrame *frame = detail_frame(data, row);
    return column == DETAIL_TEXT ? detail_at(data, row)->text : frame ? frame->file : NULL;
}

static TtId detail_function(gconstpointer data, guint row) {
    const TtWaitFrame *frame = detail_frame(data, row);
    return frame ? frame->function : TT_NO_ID;
}

const TtTableSpec tt_wait_details_table = {.name = "wait-details",
                                           .label = N_("Holders and call path"),
                                           .columns = detail_columns,
                                           .column_count = G_N_ELEMENTS(detail_columns),
                                           .sort_column = DETAIL_SHARE,
                                           .cell = fill_detail,
                                           .number = detail_number,
                                           .text = detail_text,
                                           .function = detail_function};
