/* Independent work side by side, on any number of threads. */
#pragma once

#include "base/error.h"

typedef bool (*WorkItem)(int index, void *context, Error *error);

/* The threads that the caller may use: OMP_NUM_THREADS, or its part of them inside a work item. */
int threads_available(void);
void threads_use_one(void);

/* A work list: each of at most `most_at_once` workers, numbered from 0, takes the next item when it
 * has finished one. After a failure no more are started, and the error is the first. */
typedef bool (*ListedWork)(int index, int worker, void *context, Error *error);
bool threads_work_list(int n_items, int most_at_once, ListedWork work, void *context, Error *error);

/* Runs the items from 0, as many at once as there are threads, but no more than `most_at_once`.
 * Those that run together divide the threads among themselves. After a failure no more are started,
 * and the error is that of the lowest index. */
bool threads_side_by_side(int n_items, int most_at_once, WorkItem work, void *context,
                          Error *error);
