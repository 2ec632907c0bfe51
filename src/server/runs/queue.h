/* The local runs of one user on one host take turns at its cores, in the order in which they were
 * made. No process keeps the queue: it is a directory of tickets, each a link to its run's lock, so
 * it outlives any server and loses a run the moment that it dies. */
#pragma once

#include "server/runs/record.h"

typedef struct Ticket Ticket;

/* Only a run with the setting `cores` queues. */
bool queue_is_for(const RunRecord *record);
/* Done by whoever makes the run, while its lock is held, so that the order is that of the calls. */
bool queue_join(const RunRecord *record, Error *error);

/* The supervisor's hold on the ticket. */
Ticket *queue_ticket(const RunRecord *record);
/* The number of threads that the run may start with, which then count as taken; or 0 if it must
 * wait, and `pause` says for how many seconds. */
int queue_try(Ticket *ticket, double *pause);
void queue_leave(Ticket *ticket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ticket, queue_leave)

/* The runs that go or wait ahead of this one. */
int queue_count_ahead(const RunRecord *record);
