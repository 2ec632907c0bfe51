/* Pictures and cut output, which outlive their session because results have named them. They are
 * kept in the state directory, and deleted when they are old and a new one is made. */
#pragma once

/* An unused path in the state directory's `folder`, which the caller frees. If that cannot be made,
 * as on some batch nodes, it is in the temporary directory. */
char *leftover_path_new(const char *folder, const char *suffix);
