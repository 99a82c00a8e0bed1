#include "base/error.h"

void error_set(GError **error, enum exit_status status, const char *format, ...)
{
    va_list arguments;

    if (!error)
        return;
    va_start(arguments, format);
    *error =
        g_error_new_valist(g_quark_from_static_string("ioverdict"), (int)status, format, arguments);
    va_end(arguments);
}
