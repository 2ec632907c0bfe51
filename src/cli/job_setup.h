/* The start and the end of a job. */
#pragma once

#include "cli/job.h"

/* `words` must outlive it. */
void job_init(Job *job, const Command *command, char *const *words);
/* From its words, its YAML file and the environment. */
bool job_read_settings(Job *job, Error *error);
void job_clear(Job *job);
