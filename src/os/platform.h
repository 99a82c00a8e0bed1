/* Which back end this is. The build defines PORTABLE_PLATFORM, as its name, for all but Linux's. */
#pragma once

#include "base/error.h"

/* Refuses in a build that lacks Linux's interfaces. */
static inline bool platform_require_linux(const char *what, GError **error)
{
#ifdef PORTABLE_PLATFORM
    return refuse(error, "%s needs Linux, and this is the " PORTABLE_PLATFORM " build", what);
#else
    (void)what;
    (void)error;
    return true;
#endif
}
