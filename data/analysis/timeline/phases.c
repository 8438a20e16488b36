// Time is cut into slices, each described by the shares of the heaviest functions. Neighbours are
// then joined, the most alike first, until those that are left clearly differ.
#include "data/analysis/timeline/phases.h"

#include "data/model/sort.h"

#include <math.h>

enum {
    SLICES = 200,
    SHORTEST_SLICE = 2000000,
    WORDS = 4,
    FUNCTIONS = 64 * WORDS,
    MOST_PHASES = 12
};

// Waiting counts for this much of running, so it describes a slice only while little runs.
#define WAITING_WEIGHT 0.05
// Phases differ by this much in some function's share. One of a single slice must differ by more,
// as it may be only the border of two others.
#define DIFFERENCE 0.4
#define SPIKE_DIFFERENCE 0.75
// An inner function marks a phase only if it does so better than its caller by this much.
#define TIE 0.03
// Nanoseconds between the samples of a profile that does not say.
#define IMPORTED_PERIOD 1e6

typedef struct {
    guint64 bits[WORDS];
} Set;

typedef struct {
    TtInterval when;
    guint slices;
    double running, waiting, weight;
    double times[FUNCTIONS];
} Part;

typedef struct {
    const TtSession *session;
    GArray *samples; // Those of the threads that are not idle, by pointer.
    TtId functions[FUNCTIONS];
    guint depths[FUNCTIONS], count;
    Set *paths; // By node: the functions on its path.
} Survey;

static double weigh(gint64 time, gint64 waiting) {
    return (double)time - (1 - WAITING_WEIGHT) * (double)waiting;
}

static double weigh_function(TtId id, gconstpointer session) {
    const TtFunction *function = tt_session_function(session, id);
    return weigh(MAX(function->tree, 0), function->waiting_tree);
}

static void choose_functions(Survey *survey) {
    const TtSession *session = survey->session;
    g_autofree TtId *order = tt_sort_new_ids(session->functions->len);
    g_autofree TtId *places = tt_ids_new_absent(session->functions->len);
    g_autofree guint *depths = g_new0(guint, (gsize)session->nodes->len + 1);
    tt_sort_by_value(order, session->functions->len, weigh_function, session, TRUE);
    survey->count = MIN(session->functions->len, FUNCTIONS);
    for (guint i = 0; i < survey->count; i++) {
        places[survey->functions[i] = order[i]] = i;
        survey->depths[i] = G_MAXUINT;
    }
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        if (node->parent != TT_NO_ID) {
            survey->paths[id] = survey->paths[node->parent];
            depths[id] = depths[node->parent] + 1;
        }
        TtId place = places[node->function];
        if (place == TT_NO_ID)
            continue;
        survey->paths[id].bits[place / 64] |= (guint64)1 << place % 64;
        // A thread's first function is the last resort for a name.
        survey->depths[place] = MIN(survey->depths[place], depths[id] ? depths[id] : G_MAXUINT);
    }
}

static GArray *list_samples(const TtLanes *lanes) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(const TtSample *));
    for (guint i = 0; i < lanes->lanes->len; i++) {
        const TtLane *lane = tt_lanes_at(lanes, i);
        i += lane->kind == TT_LANE_IDLE ? lane->count : 0;
        if (lane->kind != TT_LANE_THREAD)
            continue;
        TtSamples samples = tt_timeline_samples(lanes->session, *tt_lanes_threads(lanes, lane).ids);
        for (guint k = 0; k < samples.count; k++)
            g_array_append_vals(list, &(const TtSample *){&samples.rows[k]}, 1);
    }
    return list;
}

static double share_within(const TtSample *sample, TtInterval when) {
    gint64 length = tt_interval_length(tt_interval_overlap(tt_sample_interval(sample), when));
    return (double)MAX(length, 0) / (double)sample->length;
}

static void add_sample(const Survey *survey, Part *part, const TtSample *sample) {
    double share = share_within(sample, part->when);
    double weight = share * weigh(sample->time, sample->waiting);
    part->running += share * (double)(sample->time - sample->waiting);
    part->waiting += share * (double)sample->waiting;
    part->weight += weight;
    for (guint word = 0; word < WORDS; word++)
        for (guint64 bits = survey->paths[sample->node].bits[word]; bits; bits &= bits - 1)
            part->times[64 * word + (guint)__builtin_ctzll(bits)] += weight;
}

static GArray *cut_slices(const Survey *survey) {
    const TtTimeline *timeline = &survey->session->info.timeline;
    gint64 length = tt_interval_length(timeline->extent);
    gint64 count = CLAMP(length / MAX(timeline->step, SHORTEST_SLICE), 1, SLICES);
    gint64 width = (length + count - 1) / count;
    GArray *parts = g_array_new(FALSE, TRUE, sizeof(Part));
    for (gint64 from = timeline->extent.from; from < timeline->extent.to; from += width)
        g_array_append_vals(
            parts, &(Part){{from, MIN(from + width, timeline->extent.to)}, .slices = 1}, 1);
    for (guint i = 0; i < survey->samples->len; i++) {
        const TtSample *sample = g_array_index(survey->samples, const TtSample *, i);
        gint64 from = sample->start - timeline->extent.from;
        for (gint64 at = from / width; at <= (from + sample->length - 1) / width; at++)
            add_sample(survey, &g_array_index(parts, Part, at), sample);
    }
    return parts;
}

static double share_of(const Part *part, guint function) {
    return part->weight > 0 ? part->times[function] / part->weight : 0;
}

// At most, of a share. `period` is what one sample weighs.
static double variance_of(const Part *part, double period) {
    return part->weight > 0 ? part->running * period / (4 * part->weight * part->weight) : 0;
}

// Less two standard errors, so that few samples make no phase.
static double difference(const Part *a, const Part *b, double period) {
    double most = 0;
    for (guint i = 0; i < FUNCTIONS; i++)
        most = fmax(most, fabs(share_of(a, i) - share_of(b, i)));
    return fmax(most - 2 * sqrt(variance_of(a, period) + variance_of(b, period)), 0);
}

static void add_part(Part *sum, const Part *more) {
    sum->when.to = more->when.to;
    sum->slices += more->slices;
    sum->running += more->running;
    sum->waiting += more->waiting;
    sum->weight += more->weight;
    for (guint i = 0; i < FUNCTIONS; i++)
        sum->times[i] += more->times[i];
}

// Returns whether it found two to join. Short parts go first, since chance is strongest in them.
static gboolean join_closest(GArray *parts, double period) {
    guint best = 0;
    double least = INFINITY;
    for (guint i = 1; i < parts->len; i++) {
        const Part *a = &g_array_index(parts, Part, i - 1), *b = a + 1;
        double apart = difference(a, b, period), shorter = MIN(a->slices, b->slices);
        if (apart * apart * shorter < least &&
            (parts->len > MOST_PHASES || apart < (shorter > 1 ? DIFFERENCE : SPIKE_DIFFERENCE))) {
            least = apart * apart * shorter;
            best = i;
        }
    }
    if (best == 0)
        return FALSE;
    add_part(&g_array_index(parts, Part, best - 1), &g_array_index(parts, Part, best));
    g_array_remove_index(parts, best);
    return TRUE;
}

// It is set against its neighbours, since a phase may come again later.
static TtId find_mark(const Survey *survey, const GArray *parts, guint index, TtId hottest) {
    const Part *part = &g_array_index(parts, Part, index);
    double scores[FUNCTIONS], best = 0;
    for (guint i = 0; i < survey->count && parts->len > 1; i++) {
        const Part *before = index > 0 ? part - 1 : part + 1;
        const Part *after = index + 1 < parts->len ? part + 1 : part - 1;
        scores[i] = share_of(part, i) - (share_of(before, i) + share_of(after, i)) / 2;
        if (tt_session_function(survey->session, survey->functions[i])->flags &
            TT_FUNCTION_SYNTHETIC)
            scores[i] = 0;
        best = fmax(best, scores[i]);
    }
    guint mark = FUNCTIONS;
    for (guint i = 0; i < survey->count && best > TIE; i++)
        if (scores[i] >= best - TIE && survey->functions[i] != hottest &&
            (mark == FUNCTIONS || survey->depths[i] < survey->depths[mark]))
            mark = i;
    return mark == FUNCTIONS ? TT_NO_ID : survey->functions[mark];
}

static TtId find_hottest(const Survey *survey, TtInterval when) {
    g_autofree double *times = g_new0(double, (gsize)survey->session->functions->len + 1);
    TtId best = TT_NO_ID;
    for (guint i = 0; i < survey->samples->len; i++) {
        const TtSample *sample = g_array_index(survey->samples, const TtSample *, i);
        TtId function = tt_session_node(survey->session, sample->node)->function;
        times[function] += share_within(sample, when) * weigh(sample->time, sample->waiting);
        if (times[function] > (best == TT_NO_ID ? 0 : times[best]))
            best = function;
    }
    return best;
}

GArray *tt_phases_find(const TtLanes *lanes) {
    const TtSession *session = lanes->session;
    GArray *phases = g_array_new(FALSE, FALSE, sizeof(TtPhase));
    if (!tt_timeline_exists(session))
        return phases;
    g_autoptr(GArray) samples = list_samples(lanes);
    g_autofree Set *paths = g_new0(Set, (gsize)session->nodes->len + 1);
    Survey survey = {session, samples, .paths = paths};
    choose_functions(&survey);
    g_autoptr(GArray) parts = cut_slices(&survey);
    const TtInfo *info = &session->info;
    double period =
        info->method ? info->sampling.running_period : IMPORTED_PERIOD / tt_timeline_unit(session);
    while (join_closest(parts, fmax(period, info->timeline.period)))
        continue;
    for (guint i = 0; i < parts->len; i++) {
        const Part *part = &g_array_index(parts, Part, i);
        double scale = tt_timeline_unit(session) / (double)tt_interval_length(part->when);
        TtId hottest = find_hottest(&survey, part->when);
        TtPhase phase = {part->when,
                         {part->running * scale, part->waiting * scale},
                         find_mark(&survey, parts, i, hottest),
                         hottest};
        g_array_append_val(phases, phase);
    }
    return phases;
}
