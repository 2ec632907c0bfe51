#include "io/netcdf_library.h"

#include <dlfcn.h>

#define LOAD(name) *(void **)&nc->name = dlsym(library, #name);

bool netcdf_load(NetCdf *nc, Error *error) {
    void *library = dlopen(RETORT_NETCDF, RTLD_LAZY);
    if (!library)
        return fail(error, ERROR_SYSTEM,
                    "install libnetcdf from conda-forge, and build Retort again",
                    "cannot load libnetcdf: %s", dlerror());
    NETCDF_FUNCTIONS(LOAD)
    return true;
}

GRecMutexLocker *netcdf_lock(void) {
    static GRecMutex mutex;
    return g_rec_mutex_locker_new(&mutex);
}
