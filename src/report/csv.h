/* Fields of CSV files, each with the comma that follows it. */
#pragma once

#include <glib.h>

/* Quoted where it has to be. What a spreadsheet would run as a formula gets an apostrophe. */
void csv_text(GString *csv, const char *text);
/* With four decimals; empty if it is not finite. */
void csv_number(GString *csv, double value);
/* Takes back the last comma. */
void csv_end_row(GString *csv);
