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

bool error_add(GError **error, GError *later)
{
    g_autoptr(GError) taken = later;

    if (!later)
        return true;
    if (error && *error && (*error)->code == STATUS_SIGNAL_BASE)
        g_clear_error(error);
    if (!error || !*error) {
        g_propagate_error(error, g_steal_pointer(&taken));
    } else if (!g_strrstr((*error)->message, later->message)) {
        g_autofree char *first = (*error)->message;

        (*error)->message = g_strconcat(first, "\n", later->message, NULL);
    }
    return false;
}
