#include "data/model/sample-log.h"

#include "data/model/timeline.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_STEP = 1000000,
    PATHS_IN_STEP = 16,  // For one thread while it runs, and as many while it waits.
    WIDEST_GAP = 500000, // Between two samples that are joined.
};

// Two samples are joined only if their shares of waiting, and of their lengths, are this close.
#define LIKENESS 0.25

struct TtSampleLog {
    GPtrArray *threads; // For each, its samples in order of their starts, or NULL.
    guint rows, most_rows;
    gint64 step, end;
    double drawn_time, drawn_rows; // Of those that stand for others at this step.
    double period;
    GRand *random;
};

static void free_rows(gpointer rows) {
    if (rows)
        g_array_unref(rows);
}

TtSampleLog *tt_sample_log_new(guint most_rows) {
    TtSampleLog log = {g_ptr_array_new_with_free_func(free_rows), .most_rows = most_rows,
                       .random = g_rand_new_with_seed(1)};
    return g_memdup2(&log, sizeof log);
}

void tt_sample_log_free(TtSampleLog *log) {
    g_ptr_array_unref(log->threads);
    g_rand_free(log->random);
    g_free(log);
}

static gboolean mostly_waits(const TtSample *sample) {
    return sample->waiting > sample->time / 2;
}

// Orders samples by their state, and then by their ids.
static int compare_kinds(const void *a, const void *b) {
    int states = mostly_waits(a) - mostly_waits(b);
    return states ? states : memcmp(a, b, offsetof(TtSample, frame) + sizeof(TtId));
}

static int heaviest_first(const void *a, const void *b) {
    const TtSample *left = a, *right = b;
    return (left->time < right->time) - (left->time > right->time);
}

static int earliest_first(const void *a, const void *b) {
    const TtSample *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

static void add_amounts(TtSample *sum, const TtSample *more) {
    sum->time = tt_figure_add(sum->time, more->time);
    sum->waiting = tt_figure_add(sum->waiting, more->waiting);
}

// Leaves at most PATHS_IN_STEP rows, with the same sums, and returns how many.
static guint draw_paths(TtSampleLog *log, TtSample *rows, guint count) {
    if (count <= PATHS_IN_STEP)
        return count;
    qsort(rows, count, sizeof *rows, heaviest_first);
    TtSample light = {0};
    for (guint i = 0; i < count; i++)
        add_amounts(&light, &rows[i]);
    guint kept = 0;
    for (; kept < PATHS_IN_STEP - 1 && rows[kept].time > light.time / (PATHS_IN_STEP - kept);
         kept++) {
        light.time -= rows[kept].time;
        light.waiting -= rows[kept].waiting;
    }
    // In this order, the rows of one path together get nearly their due.
    qsort(rows + kept, count - kept, sizeof *rows, compare_kinds);
    log->drawn_time += (double)light.time;
    log->drawn_rows += PATHS_IN_STEP - kept;
    double spacing = (double)light.time / (PATHS_IN_STEP - kept);
    double ahead = g_rand_double(log->random) * spacing;
    for (guint i = kept; i < count && kept < PATHS_IN_STEP; i++) {
        ahead -= (double)rows[i].time;
        if (ahead >= 0 && i + 1 < count)
            continue;
        ahead += spacing;
        gint64 left = i + 1 < count ? PATHS_IN_STEP - kept : 1;
        TtSample *drawn = &rows[kept++];
        *drawn = rows[i];
        drawn->waiting = light.waiting / left;
        drawn->time = drawn->waiting + (light.time - light.waiting) / left;
        light.time -= drawn->time;
        light.waiting -= drawn->waiting;
    }
    return kept;
}

// Sums the rows of one step in place, and returns how many are left.
static guint sum_step(TtSampleLog *log, TtSample *rows, guint count, TtInterval step) {
    TtInterval used = {step.to, step.from};
    for (guint i = 0; i < count; i++)
        used = (TtInterval){MIN(used.from, rows[i].start),
                            MAX(used.to, rows[i].start + rows[i].length)};
    used = tt_interval_overlap(used, step);
    qsort(rows, count, sizeof *rows, compare_kinds);
    guint kinds = 0, running = 0;
    for (guint i = 0; i < count; i++) {
        if (kinds > 0 && compare_kinds(&rows[kinds - 1], &rows[i]) == 0) {
            add_amounts(&rows[kinds - 1], &rows[i]);
            continue;
        }
        running += !mostly_waits(&rows[i]);
        rows[kinds] = rows[i];
        rows[kinds].start = used.from;
        rows[kinds++].length = tt_interval_length(used);
    }
    guint kept = draw_paths(log, rows, running);
    memmove(rows + kept, rows + running, (kinds - running) * sizeof *rows);
    return kept + draw_paths(log, rows + kept, kinds - running);
}

// A sample that is longer than a step stays as it is. Any other goes to the step of its middle.
static GArray *coarsen_thread(TtSampleLog *log, const GArray *rows) {
    GArray *result = g_array_new(FALSE, FALSE, sizeof(TtSample));
    g_autoptr(GArray) current = g_array_new(FALSE, FALSE, sizeof(TtSample));
    g_autoptr(GArray) next = g_array_new(FALSE, FALSE, sizeof(TtSample));
    TtInterval step = {0};
    for (guint i = 0; i < rows->len || next->len > 0;) {
        step.from =
            next->len ? step.to : g_array_index(rows, TtSample, i).start / log->step * log->step;
        step.to = step.from + log->step;
        g_array_append_vals(g_array_set_size(current, 0), next->data, next->len);
        g_array_set_size(next, 0);
        for (; i < rows->len && g_array_index(rows, TtSample, i).start < step.to; i++) {
            const TtSample *row = &g_array_index(rows, TtSample, i);
            gboolean is_next = row->start + row->length / 2 >= step.to;
            g_array_append_vals(row->length > log->step ? result
                                : is_next               ? next
                                                        : current,
                                row, 1);
        }
        if (current->len > 0)
            g_array_append_vals(result, current->data,
                                sum_step(log, (TtSample *)current->data, current->len, step));
    }
    g_array_sort(result, earliest_first);
    return result;
}

static void coarsen_all(TtSampleLog *log) {
    log->rows = 0;
    for (guint i = 0; i < log->threads->len; i++) {
        g_autoptr(GArray) rows = log->threads->pdata[i];
        log->threads->pdata[i] = rows ? coarsen_thread(log, rows) : NULL;
        log->rows += rows ? ((GArray *)log->threads->pdata[i])->len : 0;
    }
    if (log->drawn_rows > 0)
        log->period = log->drawn_time / log->drawn_rows;
}

// The samples since the last time are still fine, so the present step may do.
static void make_room(TtSampleLog *log) {
    guint enough = log->most_rows / 4 * 3;
    log->step = MAX(log->step, FIRST_STEP);
    coarsen_all(log);
    while (log->rows > enough && log->step < log->end) {
        log->step *= 2;
        log->drawn_time = log->drawn_rows = 0;
        coarsen_all(log);
    }
    // Only the number of threads is left to blame.
    if (log->rows > enough)
        log->most_rows = 2 * log->rows;
}

static gboolean is_close(double a, double b) {
    return ABS(a - b) <= LIKENESS;
}

static gboolean continues(const TtSample *before, const TtSample *sample) {
    gint64 gap = sample->start - (before->start + before->length);
    double density = (double)sample->time / (double)sample->length;
    return compare_kinds(before, sample) == 0 &&
           ABS(gap) <= MIN(MIN(before->length, sample->length) / 2, WIDEST_GAP) &&
           is_close((double)before->waiting / (double)before->time,
                    (double)sample->waiting / (double)sample->time) &&
           is_close((double)before->time / (double)before->length / density, 1);
}

static void insert(TtSampleLog *log, const TtSample *sample) {
    if (sample->thread >= log->threads->len)
        g_ptr_array_set_size(log->threads, (gint)sample->thread + 1);
    if (!log->threads->pdata[sample->thread])
        log->threads->pdata[sample->thread] = g_array_new(FALSE, FALSE, sizeof(TtSample));
    GArray *rows = log->threads->pdata[sample->thread];
    guint at = 0;
    for (guint end = rows->len; at < end;) {
        guint middle = at + (end - at) / 2;
        if (g_array_index(rows, TtSample, middle).start <= sample->start)
            at = middle + 1;
        else
            end = middle;
    }
    TtSample *before = at > 0 ? &g_array_index(rows, TtSample, at - 1) : NULL;
    if (before && continues(before, sample)) {
        before->length = sample->start + sample->length - before->start;
        add_amounts(before, sample);
    } else {
        g_array_insert_vals(rows, at, sample, 1);
        log->rows++;
    }
}

void tt_sample_log_add(TtSampleLog *log, const TtSample *sample) {
    g_return_if_fail(sample->thread != TT_NO_ID);
    if (sample->time <= 0)
        return;
    TtSample row = *sample;
    row.start = CLAMP(sample->start, 0, TT_TIMELINE_LIMIT / 2);
    row.length = CLAMP(sample->length + MIN(sample->start, 0), 1, TT_TIMELINE_LIMIT / 2);
    row.waiting = CLAMP(sample->waiting, 0, sample->time);
    log->end = MAX(log->end, row.start + row.length);
    insert(log, &row);
    if (log->rows > log->most_rows)
        make_room(log);
}

static void append_all(const TtSampleLog *log, GArray *to, TtSampleMap map, gconstpointer data) {
    for (guint thread = 0; thread < log->threads->len; thread++) {
        const GArray *rows = log->threads->pdata[thread];
        for (guint i = 0; rows && i < rows->len; i++) {
            TtSample row = g_array_index(rows, TtSample, i);
            if (!map || map(&row, data))
                g_array_append_val(to, row);
        }
    }
}

void tt_sample_log_renumber(TtSampleLog *log, TtSampleMap map, gconstpointer data) {
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(TtSample));
    append_all(log, all, map, data);
    g_array_sort(all, earliest_first);
    g_ptr_array_set_size(log->threads, 0);
    log->rows = 0;
    for (guint i = 0; i < all->len; i++)
        insert(log, &g_array_index(all, TtSample, i));
}

void tt_sample_log_write(const TtSampleLog *log, TtSession *draft, TtSampleMap map,
                         gconstpointer data) {
    append_all(log, draft->samples, map, data);
    draft->info.timeline.step = log->step;
    draft->info.timeline.period = log->period;
}
