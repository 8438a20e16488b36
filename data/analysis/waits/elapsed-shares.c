#include "data/analysis/waits/elapsed-shares.h"

#include "data/model/wait-writer.h"

enum {
    SLICES = 4096,
    // A short wait that was hit by chance stands for others about as far around it.
    BLUR_NANOSECONDS = 20000000,
};

typedef enum {
    LOCKED,
    WORK,
    MAIN_OUTSIDE,
    OUTSIDE,
    MAIN_CONDITION,
    CONDITION,
    JOIN,
    NEVER,
    RANKS
} Rank;

// By slice: first the number of such threads, and then two running sums over the slices before.
typedef struct {
    double threads[SLICES + 2], step[SLICES + 2];
    double elapsed[SLICES + 2], foremost[SLICES + 2];
} Claims;

gboolean tt_wait_interrupts_work(const TtWaitSite *site) {
    return site->kind == TT_WAIT_NONE || site->kind == TT_WAIT_LOCK ||
           site->kind == TT_WAIT_PAGE_FAULT || site->kind == TT_WAIT_READY ||
           (site->kind == TT_WAIT_FILE && !(site->flags & TT_WAIT_SEVERAL));
}

static Rank rank_of(const TtWaitSite *site) {
    gboolean is_main = (site->flags & TT_WAIT_IN_MAIN_THREAD) != 0;
    if (tt_wait_interrupts_work(site))
        return site->kind == TT_WAIT_LOCK ? LOCKED : WORK;
    if (site->flags & TT_WAIT_NEVER_WOKEN)
        return NEVER;
    if (site->kind == TT_WAIT_CHILD || site->kind == TT_WAIT_THREAD)
        return JOIN;
    if (site->kind == TT_WAIT_CONDITION || site->kind == TT_WAIT_OTHER)
        return is_main ? MAIN_CONDITION : CONDITION;
    return is_main && site->kind != TT_WAIT_PIPE && !(site->flags & TT_WAIT_FOR_CLIENTS)
               ? MAIN_OUTSIDE
               : OUTSIDE;
}

// From `place` on, which counts in slices, there are `more` threads.
static void add_threads(Claims *claims, double place, double more) {
    guint slice = (guint)place;
    claims->threads[slice] += more * (slice + 1 - place);
    claims->step[slice + 1] += more;
}

static double sum_before(const double *sums, double place) {
    guint slice = (guint)place;
    return sums[slice] + (sums[slice + 1] - sums[slice]) * (place - slice);
}

// A rank with less than one thread on average leaves the rest of the slice to those below it. The
// first two share as one. But a lock's waiter keeps no other thread from being foremost, since that
// may be the very one that holds the lock.
static void divide_slice(Claims *claims, guint slice, const double *threads) {
    double left = 1, unclaimed = 1;
    for (Rank rank = LOCKED; rank < RANKS; rank++) {
        Claims *of = &claims[rank];
        double sharing = rank <= WORK ? threads[LOCKED] + threads[WORK] : threads[rank];
        double taken = MIN(sharing, left), claimed = MIN(threads[rank], unclaimed);
        of->elapsed[slice + 1] = of->elapsed[slice] + (sharing > 0 ? taken / sharing : 0);
        of->foremost[slice + 1] =
            of->foremost[slice] + (claimed > 0 ? claimed / MIN(threads[rank], 1) : 0);
        left -= rank == LOCKED ? 0 : taken;
        unclaimed -= rank == LOCKED ? 0 : claimed;
    }
}

static void divide_slices(Claims *claims) {
    double steps[RANKS] = {0}, threads[RANKS];
    for (guint slice = 0; slice <= SLICES; slice++) {
        for (Rank rank = LOCKED; rank < RANKS; rank++) {
            steps[rank] += claims[rank].step[slice];
            threads[rank] = MAX(claims[rank].threads[slice] + steps[rank], 0);
        }
        divide_slice(claims, slice, threads);
    }
}

TtElapsedShare *tt_elapsed_shares(const TtSession *session) {
    TtElapsedShare *shares = g_new0(TtElapsedShare, (gsize)session->wait_sites->len + 1);
    g_autofree Claims *claims = g_new0(Claims, RANKS);
    gint64 first = G_MAXINT64, last = 0;
    for (TtId id = 0; id < session->wait_spans->len; id++) {
        first = MIN(first, tt_wait_span(session, id)->start);
        last = MAX(last, tt_wait_span(session, id)->end);
    }
    for (int pass = 0; pass < 2 && first < last; pass++) {
        double width = (double)(last - first) / SLICES;
        for (TtId id = 0; id < session->wait_spans->len; id++) {
            const TtWaitSpan *span = tt_wait_span(session, id);
            const TtWaitSite *site = tt_wait_site(session, span->site);
            Claims *of = &claims[rank_of(site)];
            gint64 blur = span->estimated ? BLUR_NANOSECONDS : 0;
            gint64 start = MAX(span->start - blur, first), end = MIN(span->end + blur, last);
            double from = (double)(start - first) / width;
            double to = MIN((double)(end - first) / width, SLICES);
            double threads = (double)span->time / (double)(end - start);
            if (site->waiter != TT_NO_ID || from >= to)
                continue;
            if (pass == 0) {
                add_threads(of, from, threads);
                add_threads(of, to, -threads);
                continue;
            }
            shares[span->site].elapsed +=
                threads * width * (sum_before(of->elapsed, to) - sum_before(of->elapsed, from));
            shares[span->site].foremost +=
                threads * width * (sum_before(of->foremost, to) - sum_before(of->foremost, from));
        }
        if (pass == 0)
            divide_slices(claims);
    }
    return shares;
}
