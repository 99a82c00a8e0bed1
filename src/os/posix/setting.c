#include "os/setting.h"

#include "base/text.h"
#include "base/units.h"

const char *const setting_names[SETTING_COUNT] = {"write-cache", "queue-depth",    "scheduler",
                                                  "nr-requests", "max-sectors-kb", "read-ahead-kb"};

bool setting_find(const char *name, enum setting *setting)
{
    for (*setting = 0; *setting < SETTING_COUNT; (*setting)++)
        if (text_equal(name, setting_names[*setting]))
            return true;
    return false;
}

bool setting_check_value(enum setting setting, const char *value, GError **error)
{
    unsigned number;

    if (setting == SETTING_WRITE_CACHE)
        return text_equal(value, "on") || text_equal(value, "off") ||
               refuse(error, "'%s' is neither on nor off", value);
    if (setting == SETTING_SCHEDULER)
        return g_regex_match_simple("^[a-z][a-z0-9_-]*$", value, 0, 0) ||
               refuse(error, "'%s' is not the name of a scheduler", value);
    return parse_count(value, setting != SETTING_READ_AHEAD_KB, G_MAXINT, &number, error);
}

void setting_read_all(const char *disk, json_t *values)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        g_autofree char *value = setting_read(disk, setting, NULL);

        facts_set_text(values, setting_names[setting], value);
    }
}
