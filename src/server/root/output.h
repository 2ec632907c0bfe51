/* What a worker has printed since its last cell ended. */
#pragma once

#include "server/root/capture.h"
#include "server/root/worker.h"

typedef struct {
    Capture captures[N_STREAMS];
    GString *news; /* the end of what has not yet been sent as progress */
} Output;

void output_init(Output *output);
void output_clear(Output *output);
void output_forget(Output *output);
void output_add(Output *output, Stream stream, const char *data, size_t length);

/* The whole lines that have come since the last call, or NULL. The caller frees them. */
char *output_take_news(Output *output);
