#include "os/freebsd/interrupts.h"

#include "base/list.h"
#include "os/freebsd/sysctl.h"

#include <math.h>
#include <string.h>

/* Such as "irq24: nvme0:io0", "irq16: ehci0 ahci0" and "cpu0:timer". Unused rows come last. */
static GPtrArray *read_names(void)
{
    size_t bytes = 0;
    g_autofree char *table = sysctl_fetch("hw.intrnames", &bytes);
    GPtrArray *names = LIST_OF(g_free);

    for (size_t at = 0; at < bytes; at += strlen(table + at) + 1)
        g_ptr_array_add(names, g_strdup(table + at));
    return names;
}

bool interrupts_add_lines(GArray *lines, const char *driver)
{
    g_autoptr(GPtrArray) names = read_names();
    guint before = lines->len;

    FOR_EACH (const char, name, names) {
        g_auto(GStrv) words = g_strsplit_set(name, " :+", -1);

        if (g_strv_contains((const char *const *)words, driver))
            g_array_append_vals(lines, &(unsigned){name_index}, 1);
    }
    return lines->len > before;
}

void interrupts_read(const GArray *lines, struct cpu_reading *reading)
{
    size_t bytes = 0;
    g_autofree unsigned long *counts = sysctl_fetch("hw.intrcnt", &bytes);
    g_autoptr(GPtrArray) names = read_names();

    reading->all_interrupts = reading->device_interrupts = counts && names->len ? 0 : NAN;
    for (unsigned line = 0; line < MIN(bytes / sizeof *counts, names->len); line++) {
        const char *name = names->pdata[line];
        bool wanted = lines->len == 0 && !g_str_has_prefix(name, "cpu") && !strstr(name, "timer") &&
                      !strstr(name, "hpet");

        for (guint i = 0; i < lines->len; i++)
            wanted |= g_array_index(lines, unsigned, i) == line;
        reading->all_interrupts += (double)counts[line];
        reading->device_interrupts += wanted ? (double)counts[line] : 0;
    }
}
