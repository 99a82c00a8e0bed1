#include "os/machine.h"

#include "os/posix/native.h"

void native_add_machine_facts(json_t *facts)
{
    (void)facts;
}

char *machine_boot_id(void)
{
    return NULL;
}
