/* Only Linux hands a controller to a program. */
#include "os/handover.h"

#include "base/list.h"
#include "os/pci.h"
#include "os/platform.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static bool refuse_handover(GError **error)
{
    return platform_require_linux("taking a controller over", error);
}

char *handover_controller(const char *device, GError **error)
{
    refuse_handover(error);
    return NULL;
}

unsigned handover_port(const char *device)
{
    return 0;
}

bool handover_has_ncq(const char *device)
{
    return false;
}

GPtrArray *handover_devices(const char *controller)
{
    return LIST_OF(g_free);
}

char *handover_berth(const char *device)
{
    return NULL;
}

char *handover_find(const char *controller, const char *berth)
{
    return NULL;
}

bool handover_is_read_only(const char *device)
{
    return false;
}

char *handover_await(const char *controller, const char *berth, bool read_only,
                     uint64_t deadline_ns, GError **error)
{
    refuse_handover(error);
    return NULL;
}

bool handover_take(const char *controller, GError **error)
{
    return refuse_handover(error);
}

bool handover_names_by_itself(void)
{
    return false;
}

bool handover_give_back(const char *controller, const GPtrArray *berths, bool names_by_itself,
                        uint64_t deadline_ns, bool *was_ours, GError **error)
{
    return refuse_handover(error);
}

struct pci_device *pci_open(const char *controller, unsigned bar, GError **error)
{
    refuse_handover(error);
    return NULL;
}

void pci_close(struct pci_device *device)
{
}

void pci_add_interrupt_lines(GArray *lines, const char *controller)
{
}
