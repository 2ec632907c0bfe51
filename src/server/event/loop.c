#include "server/event/loop.h"

#include <fcntl.h>
#include <glib.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void free_handle(uv_handle_t *handle) {
    g_free(handle);
}

void loop_close_and_free(void *handle) {
    if (handle)
        uv_close(handle, free_handle);
}

typedef struct {
    uv_signal_t handle;
    void (*callback)(void *context);
    void *context;
} Farewell;

static void signalled(uv_signal_t *handle, int number) {
    (void)number;
    Farewell *farewell = (Farewell *)handle;
    farewell->callback(farewell->context);
}

void loop_run(uv_loop_t *loop, void (*on_farewell)(void *context), void *context) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    Farewell *farewells[G_N_ELEMENTS(numbers)];
    bool nohup = signal(SIGHUP, SIG_IGN) == SIG_IGN;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        farewells[i] = g_new(Farewell, 1);
        *farewells[i] = (Farewell){.callback = on_farewell, .context = context};
        uv_signal_init(loop, &farewells[i]->handle);
        if (numbers[i] != SIGHUP || !nohup)
            uv_signal_start(&farewells[i]->handle, signalled, numbers[i]);
        uv_unref((uv_handle_t *)farewells[i]);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        loop_close_and_free(farewells[i]);
}

struct Timer {
    uv_timer_t handle;
    void (*callback)(void *context);
    void *context;
};

Timer *timer_new(uv_loop_t *loop, void (*callback)(void *context), void *context) {
    Timer *timer = g_new0(Timer, 1);
    uv_timer_init(loop, &timer->handle);
    timer->callback = callback;
    timer->context = context;
    return timer;
}

static void fire(uv_timer_t *handle) {
    Timer *timer = (Timer *)handle;
    timer->callback(timer->context);
}

void timer_start(Timer *timer, double seconds, bool repeat) {
    uint64_t ms = (uint64_t)ceil(fmin(seconds, 1e12) * 1000);
    uv_update_time(timer->handle.loop);
    uv_timer_start(&timer->handle, fire, ms, repeat ? ms : 0);
}

void timer_stop(Timer *timer) {
    uv_timer_stop(&timer->handle);
}

void timer_detach(Timer *timer) {
    uv_unref((uv_handle_t *)&timer->handle);
}

void timer_free(Timer *timer) {
    loop_close_and_free(timer);
}

struct Channel {
    uv_pipe_t pipe;
    int fd;
    ChannelReader reader;
    void (*on_written)(bool ok, void *context);
    void *context;
    char incoming[1 << 16];
};

static void offer_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    Channel *channel = (Channel *)handle;
    *buffer = uv_buf_init(channel->incoming, sizeof channel->incoming);
}

static void received(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer) {
    (void)buffer;
    Channel *channel = (Channel *)stream;
    if (count < 0)
        uv_read_stop(stream);
    if (count != 0)
        channel->reader(channel->incoming, (size_t)MAX(count, 0), channel->context);
}

Channel *channel_new(uv_loop_t *loop, int fd, ChannelReader reader, void *context) {
    Channel *channel = g_new0(Channel, 1);
    uv_pipe_init(loop, &channel->pipe, 0);
    uv_pipe_open(&channel->pipe, fd);
    channel->fd = fd;
    channel->reader = reader;
    channel->context = context;
    if (reader)
        uv_read_start((uv_stream_t *)&channel->pipe, offer_buffer, received);
    return channel;
}

typedef struct {
    uv_write_t request;
    char data[];
} Write;

static void written(uv_write_t *request, int status) {
    Channel *channel = (Channel *)request->handle;
    g_free(request);
    if (channel->on_written && !uv_is_closing((uv_handle_t *)&channel->pipe))
        channel->on_written(status == 0, channel->context);
}

void channel_write(Channel *channel, const char *data, size_t length) {
    Write *pending = g_malloc(sizeof(Write) + length);
    memcpy(pending->data, data, length);
    uv_buf_t buffer = uv_buf_init(pending->data, (unsigned)length);
    if (uv_write(&pending->request, (uv_stream_t *)&channel->pipe, &buffer, 1, written) != 0)
        g_free(pending);
}

size_t channel_backlog(const Channel *channel) {
    return uv_stream_get_write_queue_size((const uv_stream_t *)&channel->pipe);
}

void channel_on_written(Channel *channel, void (*callback)(bool ok, void *context)) {
    channel->on_written = callback;
}

void channel_pause(Channel *channel, bool paused) {
    if (paused)
        uv_read_stop((uv_stream_t *)&channel->pipe);
    else
        uv_read_start((uv_stream_t *)&channel->pipe, offer_buffer, received);
}

void channel_drain(Channel *channel) {
    /* Count first: a writer that never stops must not keep us here. */
    int waiting = 0;
    ioctl(channel->fd, FIONREAD, &waiting);
    while (waiting > 0 && !uv_is_closing((uv_handle_t *)&channel->pipe)) {
        ssize_t count = read(channel->fd, channel->incoming, sizeof channel->incoming);
        if (count <= 0)
            break;
        waiting -= (int)count;
        channel->reader(channel->incoming, (size_t)count, channel->context);
    }
}

void channel_free(Channel *channel) {
    loop_close_and_free(channel);
}

void loop_widen_pipe(int fd, int bytes) {
    fcntl(fd, F_SETPIPE_SZ, bytes);
}
