#include "data/analysis/findings/heap-findings.h"

#include "data/analysis/findings/heap-uses.h"
#include "data/presentation/labels.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

enum { LONGEST_NAME = 48 };

typedef struct {
    const TtSession *session;
    TtHeapUse total;
    const TtHeapUse *top; // The line with the most of the finding's event.
    char *place, *share;  // "parse (main.c:12)" and "45%".
} Words;

static gulong plural_of(gint64 count) {
    return (gulong)CLAMP(count, 0, 1000);
}

static char *place_text(const TtSession *session, const TtHeapUse *use) {
    g_autoptr(TtLabels) labels = tt_labels_new(session, (TtIds){&use->function, 1});
    g_autofree char *name =
        tt_labels_fit(labels, use->function, &(TtLabelSpace){TT_LABEL_BRIEF, .room = LONGEST_NAME});
    if (!use->file)
        return g_steal_pointer(&name);
    g_autofree char *file = g_filename_display_basename(use->file);
    return g_strdup_printf("%s (%s:%u)", name, file, use->line);
}

static void say_allocator(const Words *words, TtFinding *finding) {
    const TtAllocation *sum = &words->top->sum;
    gint64 blocks = words->total.sum.allocated.blocks;
    g_autofree char *all = tt_units_count((double)blocks),
                    *sizes = tt_heap_use_sizes(words->top, TRUE);
    g_autofree char *bytes = tt_units_bytes((double)sum->allocated.bytes);
    g_autofree char *total = tt_units_bytes((double)words->total.sum.allocated.bytes);
    g_autofree char *temporary = tt_units_count((double)sum->temporary);
    g_autofree char *own = tt_units_count((double)sum->allocated.blocks);
    finding->text =
        finding->event == TT_EVENT_ALLOCATED
            ? g_strdup_printf(_("%s asks for %s of the %s allocated."), words->place, words->share,
                              total)
            : g_strdup_printf(ngettext("%s makes %s of the %s allocation.",
                                       "%s makes %s of the %s allocations.", plural_of(blocks)),
                              words->place, words->share, all);
    finding->detail =
        g_strdup_printf(_("Blocks: %s, of which temporary: %s. Sizes: %s. In all: %s."), own,
                        temporary, sizes, bytes);
}

static void say_temporary(const Words *words, TtFinding *finding) {
    gint64 count = words->total.sum.temporary;
    g_autofree char *all = tt_units_count((double)count),
                    *sizes = tt_heap_use_sizes(words->top, TRUE);
    finding->text =
        g_strdup_printf(ngettext("%s makes %s of the %s temporary allocation.",
                                 "%s makes %s of the %s temporary allocations.", plural_of(count)),
                        words->place, words->share, all);
    finding->detail = g_strdup_printf(
        _("Each is freed before the next, so one buffer could serve. Sizes: %s."), sizes);
}

static void say_peak(const Words *words, TtFinding *finding) {
    const TtHeapInfo *info = &words->session->info.heap;
    g_autofree char *size = tt_units_bytes((double)words->total.sum.peak.bytes);
    g_autofree char *time = tt_units_nanoseconds((double)info->peak_time);
    g_autofree char *own = tt_units_bytes((double)words->top->sum.peak.bytes);
    if (info->peak == words->total.sum.peak.bytes)
        finding->text = g_strdup_printf(_("The heap peaks at %s, %s into the run."), size, time);
    else if (words->session->processes->len > 1 || words->session->info.runs > 1)
        finding->text = g_strdup_printf(_("The peaks of the processes’ heaps add up to %s."), size);
    else
        finding->text = g_strdup_printf(_("This part holds %s at the heap’s peak."), size);
    finding->detail =
        g_strdup_printf(_("%s holds %s of that: %s."), words->place, words->share, own);
}

static void say_leaks(const Words *words, TtFinding *finding) {
    TtBlocks leaked = words->total.sum.live;
    g_autofree char *size = tt_units_bytes((double)leaked.bytes);
    g_autofree char *blocks = tt_units_count((double)leaked.blocks);
    g_autofree char *kept = tt_units_bytes((double)words->total.kept.bytes);
    g_autoptr(GString) detail = g_string_new(NULL);
    if (leaked.bytes > 0) {
        finding->text =
            g_strdup_printf(ngettext("%s in %s block was not freed.",
                                     "%s in %s blocks was not freed.", plural_of(leaked.blocks)),
                            size, blocks);
        g_string_printf(detail, _("%s of it comes from %s."), words->share, words->place);
    } else {
        finding->text = g_strdup(_("Nothing leaked."));
        finding->evidence = TT_EVIDENCE_TREE;
        g_string_assign(detail, _("The program freed all its blocks."));
    }
    if (words->total.kept.bytes > 0) {
        g_string_append_c(detail, ' ');
        g_string_append_printf(detail, _("The C and C++ runtimes keep %s for themselves."), kept);
    }
    finding->detail = g_string_free(g_steal_pointer(&detail), FALSE);
}

static void add_finding(Words words, const GArray *lines, TtEventId event, GArray *findings) {
    static void (*const say[])(const Words *, TtFinding *) = {
        [TT_EVENT_ALLOCATIONS] = say_allocator,
        [TT_EVENT_ALLOCATED] = say_allocator,
        [TT_EVENT_PEAK] = say_peak,
        [TT_EVENT_LEAKED] = say_leaks,
        [TT_EVENT_TEMPORARY] = say_temporary,
    };
    const TtEventInfo *info = tt_event_info(event);
    gint64 total = info->heap_figure(&words.total.sum);
    if (!info->is_in(&words.session->info) || (total == 0 && event != TT_EVENT_LEAKED))
        return;
    const TtHeapUse *uses = (const TtHeapUse *)lines->data;
    words.top = uses;
    for (const TtHeapUse *use = uses; use < uses + lines->len; use++)
        if (info->heap_figure(&use->sum) > info->heap_figure(&words.top->sum))
            words.top = use;
    TtFinding finding = {
        .kind = TT_FINDING_HEAP,
        .share = (double)info->heap_figure(&words.top->sum) / (double)MAX(total, 1),
        .evidence = words.top->file ? TT_EVIDENCE_SOURCE : TT_EVIDENCE_CALLERS,
        .function = words.top->function,
        .caller = TT_NO_ID,
        .file = words.top->file,
        .line = words.top->line,
        .event = event,
    };
    g_autofree char *place = words.place = place_text(words.session, words.top);
    g_autofree char *share = words.share = tt_units_percent(finding.share);
    say[event](&words, &finding);
    g_array_append_val(findings, finding);
}

void tt_heap_findings_add(const TtSession *session, GArray *findings) {
    static const TtEventId usual[] = {TT_EVENT_ALLOCATIONS, TT_EVENT_PEAK, TT_EVENT_LEAKED};
    const TtSession *origin = tt_session_origin(session);
    if (origin->allocations->len == 0)
        return;
    g_autoptr(GArray) lines = tt_heap_uses_list(origin, TT_HEAP_BY_LINE, TT_EVENT_ALLOCATIONS);
    Words words = {origin, .total = tt_heap_uses_total(origin)};
    TtEventId shown = session->info.event;
    if (tt_session_shows_heap(session))
        add_finding(words, lines, shown, findings);
    gboolean names_allocator = shown == TT_EVENT_ALLOCATED || shown == TT_EVENT_TEMPORARY;
    for (gsize i = names_allocator; i < G_N_ELEMENTS(usual); i++)
        if (usual[i] != shown)
            add_finding(words, lines, usual[i], findings);
}
