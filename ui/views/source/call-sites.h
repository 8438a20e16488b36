// The call sites of one function, and their table.
#pragma once

#include "ui/table/table.h"

// The place in a known file where most time goes to `callee` from `caller`, or from any function
// for TT_NO_ID; or NULL.
const TtSite *tt_sites_heaviest(const TtSession *session, TtId caller, TtId callee);

// The places where one function makes calls, and where it is called.
typedef struct {
    TtSession *session;
    TtId function;
    GArray *sites; // TtId, one for each row.
} TtSiteRows;

// Its data is a TtSiteRows.
extern const TtTableSpec tt_site_rows_table;

TtSiteRows *tt_site_rows_new(const TtSession *session, TtId function);
void tt_site_rows_free(TtSiteRows *rows);
const TtSite *tt_site_rows_get(const TtSiteRows *rows, guint row);
