#include "os/machine.h"

#include "os/freebsd/sysctl.h"
#include "os/posix/native.h"

#define BOOT_ID_BYTES 16

void native_add_machine_facts(json_t *facts)
{
    g_autofree char *model = sysctl_fetch("hw.model", NULL);

    facts_set_text(facts, "cpu.model", model ? g_strstrip(model) : NULL);
}

char *machine_boot_id(void)
{
    uint8_t id[BOOT_ID_BYTES];

    return sysctl_read("kern.boot_id", id, sizeof id)
               ? g_compute_checksum_for_data(G_CHECKSUM_MD5, id, sizeof id)
               : NULL;
}
