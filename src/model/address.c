#include "model/address.h"

#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

/* No name may look like an option, nor mean anything to the shell of a ProxyCommand. */
#define NAME "[[:alnum:]_][[:alnum:]_.+-]*"
#define HOST "^(?:" NAME "@)*(?:" NAME "|\\[[[:xdigit:]:.]+(?:%" NAME ")?\\])(?=:)"

char *address_host(const char *address)
{
    g_autofree char *first_part = g_strndup(address, strcspn(address, "/"));
    g_autoptr(GMatchInfo) match = NULL;
    struct stat status;

    if (!strchr(first_part, ':') || lstat(first_part, &status) == 0)
        return NULL;

    g_autoptr(GRegex) pattern = g_regex_new(HOST, G_REGEX_RAW, 0, NULL);

    return g_regex_match(pattern, first_part, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

const char *address_path(const char *address, const char *host)
{
    if (!host)
        return address;

    const char *path = address + strlen(host) + 1;

    if (g_str_has_prefix(path, "~/") || text_equal(path, "~"))
        path += 1 + strspn(path + 1, "/");
    return *path ? path : ".";
}

char *address_for_ssh(const char *host)
{
    g_auto(GStrv) pieces = g_strsplit_set(host, "[]", -1);

    return g_strjoinv("", pieces);
}
