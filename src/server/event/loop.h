/* Timers and descriptors on libuv's loop, with lifetimes made plain: each may be freed at any
 * moment, in its own callback too, and is not called again. */
#pragma once

#include <stdbool.h>
#include <uv.h>

/* Closes a handle that is the first member of a g_malloc'd block, and then frees the block. */
void loop_close_and_free(void *handle);

/* Runs the loop until it is dry. `on_farewell` is called on SIGINT, SIGTERM and, unless nohup has
 * it ignored, SIGHUP. SIGPIPE and SIGXFSZ are ignored, so that the write fails instead. */
void loop_run(uv_loop_t *loop, void (*on_farewell)(void *context), void *context);

typedef struct Timer Timer;

Timer *timer_new(uv_loop_t *loop, void (*callback)(void *context), void *context);
void timer_start(Timer *timer, double seconds, bool repeat);
void timer_stop(Timer *timer);
/* The loop no longer stays alive for this timer alone. */
void timer_detach(Timer *timer);
void timer_free(Timer *timer);

/* One end of a pipe or socket, which the channel owns. Writes are queued and never block. */
typedef struct Channel Channel;

/* `length` is 0 once, when the other side has closed. */
typedef void (*ChannelReader)(const char *data, size_t length, void *context);

/* `reader` is NULL for a channel that is only written to. */
Channel *channel_new(uv_loop_t *loop, int fd, ChannelReader reader, void *context);
void channel_write(Channel *channel, const char *data, size_t length);
/* The bytes that the other side has yet to take. */
size_t channel_backlog(const Channel *channel);
/* `callback` runs, with the channel's context, whenever a write has gone out or failed. */
void channel_on_written(Channel *channel, void (*callback)(bool ok, void *context));
/* While it is paused, the reader is not called and the other side's writes back up. */
void channel_pause(Channel *channel, bool paused);
/* Hands the reader what has been written so far, without waiting for the loop. */
void channel_drain(Channel *channel);
void channel_free(Channel *channel);

/* Does nothing to what is not a pipe, or if the system refuses. */
void loop_widen_pipe(int fd, int bytes);
