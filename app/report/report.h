// What `ticktree report` is to print, and the forms in which it can.
#pragma once

#include "data/analysis/filter/filter.h"
#include "data/formats/io/json.h"
#include "data/presentation/columns.h"
#include "data/presentation/labels.h"

typedef struct {
    FILE *out;
    const TtSession *session;
    TtIds functions;    // Those to list, in order.
    GPtrArray *columns; // const TtColumn *
    guint limit;        // On the rows of any list.
    double min_share;   // Call paths with less of the total are left out of trees.
    gboolean full_names;
    gboolean columns_asked; // The user named them, so none is left out.
    const TtColumn *sort;
    TtGrouping grouping;
    const char *file; // The one file that was read, if all of it is shown; otherwise NULL.
} TtReport;

typedef void TtReportPart(const TtReport *report);

TtReportPart tt_report_csv;

// Everything in the session. The report must list every function.
TtReportPart tt_report_json;

// The parts of the text report.
TtReportPart tt_report_heading, tt_report_functions;
TtReportPart tt_report_tree, tt_report_bottom_up, tt_report_hot_path, tt_report_slow_calls;
TtReportPart tt_report_timeline;
TtReportPart tt_report_processes, tt_report_threads, tt_report_modules, tt_report_skipped;

// The call paths that allocate, ranked by the session's event if that is one of the heap.
TtReportPart tt_report_allocations;

// The member "heap". `places` has each function's place in the report.
void tt_report_json_heap(TtJson *json, const TtSession *session, const TtId *places);

// What follows the heading on the first screen. It has the waits and the caveats in it.
TtReportPart tt_report_summary;

// All the notes on how the profile was measured, or those that change how to read its figures.
TtReportPart tt_report_notes, tt_report_caveats;

// The longest waits, where the report ranks by running time and they are worth a mention.
TtReportPart tt_report_waits;

// The same by what they were for, in a session that says so.
void tt_report_top_waits(const TtReport *report, guint count);

// One function's figures, durations, callers, callees and call sites.
void tt_report_details(const TtReport *report, TtIds functions);

// What was waited for, where, how long, and who held it.
TtReportPart tt_report_wait_list;

// The same as a member of the JSON report. `places` has each function's place in that.
void tt_report_json_waits(TtJson *json, const TtSession *session, const TtId *places);

// Fills `path` with the nodes from the root down to `node`, and returns their number. Of a longer
// path it keeps the end, so that many calls on one very deep chain stay cheap.
enum { TT_REPORT_PATH_STEPS = 256 };
guint tt_report_path(const TtSession *session, TtId node, TtId path[TT_REPORT_PATH_STEPS]);

// The id of the function in a row. Sorted functions lie all over memory, so this also starts to
// fetch those of the rows to come.
static inline TtId tt_report_row(const TtReport *report, guint row) {
    const TtId *ids = report->functions.ids;
    if (row + 8 < report->functions.count) {
        const TtFunction *far = tt_session_function(report->session, ids[row + 8]);
        const TtFunction *near = tt_session_function(report->session, ids[row + 4]);
        __builtin_prefetch(far);
        __builtin_prefetch(&far->func);
        __builtin_prefetch(near->name);
        __builtin_prefetch(near->symbol);
    }
    return ids[row];
}
