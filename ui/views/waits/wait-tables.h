// The tables of waits: the list of them, and one wait's holders and call path.
#pragma once

#include "data/analysis/waits/wait-list.h"
#include "ui/table/table.h"

// Some rows of a list, which is an atomic reference-counted box that holds a TtWaitList *.
typedef struct {
    TtWaitList **list;
    guint first, count;
} TtWaitRows;

TtWaitList **tt_wait_list_box_new(const TtSession *session);
void tt_wait_list_box_release(gpointer box);

TtWaitRows *tt_wait_rows_new(TtWaitList **list, guint first, guint count);
void tt_wait_rows_free(gpointer rows);

static inline const TtWaitRow *tt_wait_rows_at(const TtWaitRows *rows, guint row) {
    return tt_wait_list_row(*rows->list, rows->first + row);
}

// Its data is TtWaitRows.
extern const TtTableSpec tt_waits_table;

typedef struct {
    char *text;
    double share; // Of the wait; NAN for a step of its path.
    TtId frame;   // What the line leads to, or TT_NO_ID.
} TtWaitDetail;

typedef struct {
    TtWaitList **list;
    GArray *lines; // TtWaitDetail.
} TtWaitDetails;

TtWaitDetails *tt_wait_details_new(const TtWaitRows *rows, guint row);
void tt_wait_details_free(gpointer data);

// Its data is TtWaitDetails.
extern const TtTableSpec tt_wait_details_table;
