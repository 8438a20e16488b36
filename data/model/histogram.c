#include "data/model/histogram.h"

guint tt_histogram_index(gint64 value) {
    if (value < 4)
        return (guint)MAX(value, 0);
    guint power = 63 - (guint)__builtin_clzll((guint64)value);
    return 4 * (power - 1) + (guint)((value >> (power - 2)) & 3);
}

gint64 tt_histogram_floor(guint index) {
    if (index >= TT_HISTOGRAM_BUCKETS)
        return G_MAXINT64;
    return index < 4 ? index : (gint64)(4 + index % 4) << (index / 4 - 1);
}

gint64 tt_histogram_percentile(const TtBucket *buckets, guint count, double fraction, gint64 min,
                               gint64 max) {
    double wanted = 0;
    for (guint i = 0; i < count; i++)
        wanted += fraction * (double)buckets[i].calls;
    for (guint i = 0; i < count; i++) {
        double calls = (double)buckets[i].calls;
        if (calls > 0 && wanted <= calls) {
            double low = (double)tt_histogram_floor(buckets[i].index);
            double high = (double)tt_histogram_floor(buckets[i].index + 1);
            double value = low + (high - low) * wanted / calls;
            return value >= (double)max ? max : MAX((gint64)value, min);
        }
        wanted -= calls;
    }
    return max;
}
