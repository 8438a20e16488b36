// The report's list of the call paths that allocate, as text and as JSON.

#include "app/report/text.h"

#include "data/analysis/findings/heap-uses.h"
#include "data/model/heap-tables.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

enum { USUAL_PATHS = 10, MOST_CALLERS = 3 };

static char *step_text(const TtReport *report, TtId function, const char *file, guint32 line) {
    g_autofree char *name = tt_text_function(report, function);
    g_autofree char *base = file ? g_filename_display_basename(file) : NULL;
    return base ? g_strdup_printf("%s (%s:%u)", name, base, line) : g_steal_pointer(&name);
}

static void print_path(const TtReport *report, const TtHeapUse *use) {
    const TtSession *origin = tt_session_origin(report->session);
    g_autofree char *own = step_text(report, use->function, use->file, use->line);
    g_autofree char *inner =
        tt_text_function(report, tt_heap_frame_location(origin, use->frame)->function);
    putc('\n', report->out);
    if (use->frame == use->own_frame)
        tt_terminal_styled(report->out, TT_STYLE_STRONG, "%s", own);
    else
        tt_terminal_styled(report->out, TT_STYLE_STRONG, _("%s, through %s"), own, inner);
    TtId frame = tt_heap_frame(origin, use->own_frame)->parent;
    for (int i = 0; frame != TT_NO_ID && i < MOST_CALLERS; i++) {
        const TtLocation *call = tt_heap_frame_location(origin, frame);
        g_autofree char *caller = step_text(report, call->function, call->file, call->line);
        frame = tt_heap_frame(origin, frame)->parent;
        tt_terminal_styled(report->out, TT_STYLE_FAINT, "  ← %s%s", caller,
                           frame != TT_NO_ID && i == MOST_CALLERS - 1 ? " ← …" : "");
    }
}

static void print_figures(const TtReport *report, const TtHeapUse *use) {
    const TtAllocation *sum = &use->sum;
    g_autofree char *blocks = tt_units_count((double)sum->allocated.blocks);
    g_autofree char *temporary = tt_units_count((double)sum->temporary);
    g_autofree char *sizes = tt_heap_use_sizes(use, TRUE);
    g_autofree char *bytes = tt_units_bytes((double)sum->allocated.bytes);
    g_autofree char *peak = tt_units_bytes((double)sum->peak.bytes);
    g_autofree char *leaked = tt_units_bytes((double)sum->live.bytes);
    g_autofree char *kept = tt_units_bytes((double)use->kept.bytes);
    tt_terminal_line(report->out, _("  Allocations: %s · Temporary: %s · Sizes: %s"), blocks,
                     temporary, sizes);
    if (report->session->info.heap.is_range)
        tt_terminal_line(report->out, _("  Allocated: %s"), bytes);
    else if (use->kept.bytes > 0 && sum->live.bytes == 0)
        tt_terminal_line(report->out, _("  Allocated: %s · Peak: %s · Kept by the runtime: %s"),
                         bytes, peak, kept);
    else
        tt_terminal_line(report->out, _("  Allocated: %s · Peak: %s · Leaked: %s"), bytes, peak,
                         leaked);
}

void tt_report_allocations(const TtReport *report) {
    const TtSession *session = report->session;
    tt_text_title(report, _("Paths that allocate"));
    if (!session->info.heap.is_recorded) {
        tt_terminal_line(report->out, "%s", _("None were recorded. Record with --memory."));
        return;
    }
    TtEventId event = tt_session_shows_heap(session) ? session->info.event : TT_EVENT_ALLOCATIONS;
    g_autoptr(GArray) uses = tt_heap_uses_list(session, TT_HEAP_BY_PATH, event);
    const TtHeapUse *rows = (const TtHeapUse *)uses->data;
    guint count = 0, limit = report->limit < G_MAXINT ? report->limit : USUAL_PATHS;
    while (count < uses->len && tt_event_info(event)->heap_figure(&rows[count].sum) > 0)
        count++;
    for (guint i = 0; i < MIN(count, limit); i++) {
        print_path(report, &rows[i]);
        print_figures(report, &rows[i]);
    }
    tt_text_table_print_left_out(count, limit, report->out);
    if (count == 0)
        tt_terminal_line(report->out, "%s", _("None."));
}

static void write_figures(TtJson *json, const TtHeapInfo *info, const TtAllocation *row,
                          TtBlocks kept) {
    tt_json_int(json, "allocations", row->allocated.blocks);
    tt_json_int(json, "allocated", row->allocated.bytes);
    tt_json_int(json, "temporary", row->temporary);
    tt_json_int(json, "peak", info->is_range ? TT_UNKNOWN : row->peak.bytes);
    tt_json_int(json, "leaked", info->is_range ? TT_UNKNOWN : row->live.bytes);
    tt_json_int(json, "leaked_blocks", info->is_range ? TT_UNKNOWN : row->live.blocks);
    tt_json_int(json, "kept", info->is_range ? TT_UNKNOWN : kept.bytes);
}

static void write_frames(TtJson *json, const TtSession *session, const TtId *places) {
    tt_json_open(json, "frames", '[');
    for (TtId id = 0; id < session->heap_frames->len; id++) {
        const TtLocation *location = tt_heap_frame_location(session, id);
        TtId parent = tt_heap_frame(session, id)->parent;
        tt_json_open(json, NULL, '{');
        tt_json_int(json, "parent", parent == TT_NO_ID ? TT_UNKNOWN : parent);
        tt_json_int(json, "function", places[location->function]);
        tt_json_string(json, "file", location->file);
        tt_json_int(json, "line", location->line ? location->line : TT_UNKNOWN);
        tt_json_close(json, '}');
    }
    tt_json_close(json, ']');
}

static void write_blocks(TtJson *json, const TtSession *session) {
    tt_json_open(json, "blocks", '[');
    for (TtId id = 0; id < session->allocations->len; id++) {
        TtAllocation row = *tt_session_allocation(session, id);
        TtBlocks kept = row.is_runtimes ? row.live : (TtBlocks){0};
        row.live = row.is_runtimes ? (TtBlocks){0} : row.live;
        tt_json_open(json, NULL, '{');
        tt_json_int(json, "frame", row.frame);
        tt_json_int(json, "thread", row.thread == TT_NO_ID ? TT_UNKNOWN : row.thread);
        tt_json_int(json, "smallest", row.smallest);
        tt_json_int(json, "largest", row.largest);
        write_figures(json, &session->info.heap, &row, kept);
        tt_json_close(json, '}');
    }
    tt_json_close(json, ']');
}

void tt_report_json_heap(TtJson *json, const TtSession *session, const TtId *places) {
    session = tt_session_origin(session);
    const TtHeapInfo *info = &session->info.heap;
    if (!info->is_recorded) {
        tt_json_string(json, "heap", NULL);
        return;
    }
    TtHeapUse total = tt_heap_uses_total(session);
    tt_json_open(json, "heap", '{');
    write_figures(json, info, &total.sum, total.kept);
    tt_json_int(json, "peak_time", info->peak ? info->peak_time : TT_UNKNOWN);
    write_frames(json, session, places);
    write_blocks(json, session);
    tt_json_open(json, "curve", '[');
    for (guint i = 0; i < session->heap_points->len; i++) {
        const TtHeapPoint *point = &g_array_index(session->heap_points, TtHeapPoint, i);
        tt_json_open(json, NULL, '{');
        tt_json_int(json, "time", point->time);
        tt_json_int(json, "bytes", point->bytes);
        tt_json_close(json, '}');
    }
    tt_json_close(json, ']');
    tt_json_close(json, '}');
}
