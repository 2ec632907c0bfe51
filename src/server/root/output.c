#include "server/root/output.h"

enum { NEWS_BYTES = 2000 };

void output_init(Output *output) {
    for (int i = 0; i < N_STREAMS; i++)
        capture_init(&output->captures[i]);
    output->news = g_string_new("");
}

void output_clear(Output *output) {
    for (int i = 0; i < N_STREAMS; i++)
        capture_clear(&output->captures[i]);
    g_string_free(output->news, TRUE);
}

void output_forget(Output *output) {
    output_clear(output);
    output_init(output);
}

void output_add(Output *output, Stream stream, const char *data, size_t length) {
    capture_add(&output->captures[stream], data, length);
    size_t kept = MIN(length, NEWS_BYTES);
    g_string_append_len(output->news, data + length - kept, (gssize)kept);
    if (output->news->len > NEWS_BYTES)
        g_string_erase(output->news, 0, (gssize)(output->news->len - NEWS_BYTES));
}

char *output_take_news(Output *output) {
    GString *news = output->news;
    size_t length = news->len;
    while (length > 0 && news->str[length - 1] != '\n' && news->str[length - 1] != '\r')
        length--;
    if (length == 0)
        return NULL;
    char *lines = g_utf8_make_valid(news->str, (gssize)length - 1);
    g_string_erase(news, 0, (gssize)length);
    return lines;
}
