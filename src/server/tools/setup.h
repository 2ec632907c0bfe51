/* The commands that connect Retort to a client and a shell, and try it out. Each takes the words
 * after its name, and returns the exit code. */
#pragma once

int client_config_main(char *const *words);
int doctor_main(char *const *words);
int completion_main(char *const *words);
int install_backend_main(char *const *words);
