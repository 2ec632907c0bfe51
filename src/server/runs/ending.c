#include "server/runs/ending.h"

#include "server/runs/reserve.h"

enum { VERSION = 1 };

RunEnding ending_cut_short(int exit_code, const char *hint, const char *format, ...) {
    RunEnding ending = {.exit_code = exit_code, .cut_short = true};
    va_list args;
    va_start(args, format);
    g_vsnprintf(ending.note, sizeof ending.note, format, args);
    va_end(args);
    g_strlcpy(ending.hint, hint ? hint : "", sizeof ending.hint);
    return ending;
}

RunEnding ending_not_started(const Error *error) {
    RunEnding ending = ending_cut_short(EXIT_NOT_STARTED, error->hint, "%s", error->message);
    ending.cut_short = false;
    return ending;
}

bool ending_write(const RunRecord *record, const RunEnding *ending, Error *error) {
    g_autofree char *path = record_path(record, ENDING_FILE);
    json_auto_t *value = json_pack("{s:i, s:i, s:o, s:o, s:b}", "version", VERSION, "exit_code",
                                   ending->exit_code, "note", json_text(ending->note), "hint",
                                   json_text(ending->hint), "cut_short", ending->cut_short);
    return reserve_write(path, value, error);
}

bool ending_read(const RunRecord *record, RunEnding *ending) {
    g_autofree char *path = record_path(record, ENDING_FILE);
    json_auto_t *value = json_load_file(path, 0, NULL);
    int version = 0;
    int code = 0;
    int cut_short = 0;
    const char *note = NULL;
    const char *hint = NULL;
    if (json_unpack(value, "{s:i, s:i, s:s, s:s, s:b}", "version", &version, "exit_code", &code,
                    "note", &note, "hint", &hint, "cut_short", &cut_short) != 0 ||
        version != VERSION)
        return false;
    *ending = ending_cut_short(code, hint, "%s", note);
    ending->cut_short = cut_short;
    return true;
}
