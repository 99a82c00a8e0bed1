#include "os/disk.h"

#include "base/list.h"
#include "base/text.h"
#include "os/block.h"
#include "os/freebsd/disk.h"
#include "os/freebsd/geom.h"
#include "os/freebsd/sysctl.h"

#include <fcntl.h>
#include <string.h>
#include <sys/disk.h>
#include <sys/ioctl.h>
#include <unistd.h>

GPtrArray *disk_providers(void)
{
    g_autofree char *text = sysctl_fetch(GEOM_TABLE, NULL);

    return geom_parse(text);
}

GPtrArray *disk_list(const char *root)
{
    g_autoptr(GPtrArray) providers = disk_providers();
    GPtrArray *disks = LIST_OF(g_free);

    (void)root;
    FOR_EACH (const struct provider, provider, providers)
        if (!provider->below && provider->size_bytes > 0)
            text_add_once(disks, provider->node);
    return disks;
}

static char *attribute_of(const char *disk, const char *name)
{
    struct diocgattr_arg question = {.len = sizeof question.value.str};
    int fd = block_open(disk, O_RDONLY);

    if (fd < 0)
        return NULL;
    g_strlcpy(question.name, name, sizeof question.name);

    bool answered = ioctl(fd, DIOCGATTR, &question) == 0 && question.value.str[0];

    close(fd);
    return answered ? g_strndup(question.value.str, sizeof question.value.str) : NULL;
}

/* "ahci" of "ahci0". */
static char *without_unit(const char *instance)
{
    size_t length = strlen(instance);

    while (length && g_ascii_isdigit(instance[length - 1]))
        length--;
    return g_strndup(instance, length);
}

/* As dev.ahci.0.%desc is ahci0's. */
static char *property_of(const char *instance, const char *property)
{
    g_autofree char *driver = without_unit(instance);
    g_autofree char *name =
        g_strdup_printf("dev.%s.%s.%%%s", driver, instance + strlen(driver), property);

    return sysctl_fetch(name, NULL);
}

GPtrArray *disk_drivers(const char *disk)
{
    GPtrArray *drivers = LIST_OF(g_free);
    char *instance = attribute_of(disk, "GEOM::attachment");

    while (instance && *instance && !g_str_has_prefix(instance, "pci") &&
           !g_str_has_prefix(instance, "acpi") && drivers->len < DEEPEST_STACK) {
        g_ptr_array_add(drivers, instance);
        instance = property_of(instance, "parent");
    }
    g_free(instance);
    return drivers;
}

void disk_add_facts(const char *disk, json_t *facts)
{
    g_autoptr(GPtrArray) providers = disk_providers();
    g_autoptr(GPtrArray) drivers = disk_drivers(disk);
    g_autofree char *model = attribute_of(disk, "GEOM::descr");
    const struct provider *provider = geom_find(providers, disk, NULL);

    facts_set_text(facts, "device.model", model);
    if (provider) {
        facts_set_number(facts, "device.size_bytes", provider->size_bytes);
        facts_set_number(facts, "queue.logical_block_size", provider->sector_bytes);
    }
    if (drivers->len == 0)
        return;

    g_autofree char *driver = without_unit(drivers->pdata[0]);
    g_autofree char *controller = property_of(drivers->pdata[drivers->len - 1], "desc");

    facts_set_text(facts, "driver", driver);
    facts_set_text(facts, "controller.name", controller);
}

bool disk_add_route(const char *top, const char *leaf, json_t *facts)
{
    g_autoptr(GPtrArray) providers = disk_providers();
    g_autoptr(GString) route = g_string_new(NULL);
    const struct provider *first = geom_find(providers, top, leaf);

    for (const struct provider *layer = first; layer; layer = layer->below) {
        g_string_append_printf(route, "%s%s", route->len ? " > " : "", block_name(layer->node));
        /* One within another starts from there, and not from the start of the disk. */
        if (is_known(layer->start_bytes) && layer->below && !layer->below->below) {
            facts_set_text(facts, "partition.name", block_name(layer->node));
            facts_set_number(facts, "partition.start_bytes", layer->start_bytes);
            facts_set_number(facts, "partition.size_bytes", layer->size_bytes);
        }
    }
    if (first && first->below)
        facts_set_text(facts, "device.route", route->str);
    return first != NULL;
}
