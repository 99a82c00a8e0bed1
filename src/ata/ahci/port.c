/* Resetting the controller, and starting and stopping a port. */
#include "ata/ahci/port.h"

#include "os/machine.h"

#define POLL_NS MILLISECOND
#define STOP_NS (500 * MILLISECOND)
#define CONTROLLER_RESET_NS SECOND
#define COMRESET_NS MILLISECOND
#define LINK_NS (2 * SECOND)

static bool await_bits(struct pci_device *device, unsigned offset, uint32_t mask, uint32_t wanted,
                       uint64_t most_ns)
{
    uint64_t deadline_ns = device->now_ns(device) + most_ns;

    /* The last look comes after the deadline, in case this process was held up. */
    for (;; device->sleep_ns(device, POLL_NS)) {
        bool late = device->now_ns(device) > deadline_ns;

        if ((device->read(device, offset) & mask) == wanted)
            return true;
        if (late)
            return false;
    }
}

static bool await_port(const struct ahci_port *port, enum port_register name, uint32_t mask,
                       uint32_t wanted, uint64_t most_ns)
{
    return await_bits(port->device, HOST_PORTS + port->number * PORT_BYTES + name, mask, wanted,
                      most_ns);
}

static void switch_on(const struct ahci_port *port, uint32_t bits)
{
    port_write(port, PORT_CMD, port_read(port, PORT_CMD) | bits);
}

static bool switch_off(const struct ahci_port *port, uint32_t bit, uint32_t echo)
{
    port_write(port, PORT_CMD, port_read(port, PORT_CMD) & ~bit);
    return await_port(port, PORT_CMD, echo, 0, STOP_NS);
}

/* §10.3.1. This clears PORT_CI and PORT_SACT. */
static bool stop_commands(const struct ahci_port *port)
{
    return switch_off(port, CMD_START, CMD_RUNNING);
}

static bool stop_port(const struct ahci_port *port)
{
    return stop_commands(port) && switch_off(port, CMD_RECEIVE, CMD_RECEIVING);
}

static void start_commands(const struct ahci_port *port)
{
    port_write(port, PORT_SERR, UINT32_MAX);
    port_write(port, PORT_IS, UINT32_MAX);
    port->device->write(port->device, HOST_IS, 1U << port->number);
    switch_on(port, CMD_START);
}

/* §10.4.2. The disk answers with its signature once it is ready. */
static bool reset_link(const struct ahci_port *port, GError **error)
{
    port_write(port, PORT_SCTL, SCTL_STAY_AWAKE | SCTL_RESET);
    /* Writes are posted: only a read shows that this one has arrived. */
    port_read(port, PORT_SCTL);
    for (uint64_t until_ns = port_now_ns(port) + COMRESET_NS; port_now_ns(port) < until_ns;)
        port->device->sleep_ns(port->device, COMRESET_NS);
    port_write(port, PORT_SCTL, SCTL_STAY_AWAKE);
    if (!await_port(port, PORT_SSTS, SSTS_DETECTION, SSTS_LINK_UP, LINK_NS))
        return fail(error, "the link of port %u did not come up", port->number);
    port_write(port, PORT_SERR, UINT32_MAX);
    if (!await_port(port, PORT_TFD, TFD_BUSY, 0, PATIENCE_NS))
        return fail(error, "the disk on port %u stayed busy after a reset", port->number);
    return port_read(port, PORT_SIG) == SIG_DISK ||
           fail(error, "what is on port %u is no disk", port->number);
}

/* §10.4.3. It stops all ports. Some controllers forget what the firmware told them. */
static bool reset_controller(const struct ahci_port *port, GError **error)
{
    struct pci_device *device = port->device;
    uint32_t ports = device->read(device, HOST_PI);

    device->write(device, HOST_GHC, GHC_AHCI | GHC_RESET);
    if (!await_bits(device, HOST_GHC, GHC_RESET, 0, CONTROLLER_RESET_NS))
        return fail(error, "the controller did not finish its reset");
    device->write(device, HOST_GHC, GHC_AHCI);
    device->write(device, HOST_CAP, port->capabilities);
    device->write(device, HOST_PI, ports);
    return ports >> port->number & 1 || fail(error, "the controller has no port %u", port->number);
}

static void apply_interrupts(const struct ahci_port *port)
{
    port_write(port, PORT_IS, IS_ENDED);
    port->device->write(port->device, HOST_IS, 1U << port->number);
    port_write(port, PORT_IE, port->interrupts ? IS_ENDED | IS_TROUBLE : 0);
    port->device->write(port->device, HOST_GHC, GHC_AHCI | (port->interrupts ? GHC_INTERRUPTS : 0));
}

/* §10.1.2 */
static bool bring_up(const struct ahci_port *port, GError **error)
{
    if (!reset_controller(port, error))
        return false;
    if (!stop_port(port))
        return fail(error, "port %u did not stop", port->number);
    port_write(port, PORT_CLB, ADDRESS_OF(headers));
    port_write(port, PORT_CLBU, 0);
    port_write(port, PORT_FB, ADDRESS_OF(received));
    port_write(port, PORT_FBU, 0);
    switch_on(port, CMD_RECEIVE);
    switch_on(port, CMD_POWER_ON | CMD_SPIN_UP);
    if (!reset_link(port, error))
        return false;
    start_commands(port);
    apply_interrupts(port);
    return true;
}

bool port_reset(const struct ahci_port *port)
{
    if (!stop_commands(port))
        return bring_up(port, NULL);
    if (!reset_link(port, NULL))
        return false;
    start_commands(port);
    return true;
}

/* §6.2.2.1 */
bool port_restart(const struct ahci_port *port)
{
    if (!stop_commands(port) || port_read(port, PORT_TFD) & TFD_BUSY)
        return false;
    start_commands(port);
    return true;
}

void port_abandon(struct ahci_port *port)
{
    port->broken = true;
    port->interrupts = false;
    apply_interrupts(port);
    if (!stop_port(port))
        reset_controller(port, NULL);
}

struct ahci_port *ahci_open(struct pci_device *device, unsigned number, GError **error)
{
    struct ahci_memory *memory = memory_map(sizeof *memory);

    if (!(memory || refuse(error, "out of memory")) ||
        !device->map(device, memory, whole_pages(sizeof *memory), MEMORY_ADDRESS, error)) {
        memory_unmap(memory, sizeof *memory);
        return NULL;
    }

    struct ahci_port *port = g_new(struct ahci_port, 1);

    /* Until then, the other registers may mean something else. */
    device->write(device, HOST_GHC, GHC_AHCI);
    *port = (struct ahci_port){
        device, number, device->read(device, HOST_CAP), memory, FIRST_DATA_ADDRESS, .usable = 1};
    if (bring_up(port, error))
        return port;
    ahci_close(port);
    return NULL;
}

void ahci_close(struct ahci_port *port)
{
    port_abandon(port);
    port->device->unmap(port->device, whole_pages(sizeof *port->memory), MEMORY_ADDRESS);
    memory_unmap(port->memory, sizeof *port->memory);
    g_free(port);
}

struct ahci_abilities ahci_abilities(const struct ahci_port *port)
{
    return (struct ahci_abilities){
        .tags = port->capabilities & CAP_NCQ ? CAP_SLOTS(port->capabilities) : 0,
        .long_pio = port->capabilities & CAP_LONG_PIO,
        .command_bytes = MOST_PIECES * PIECE_BYTES,
    };
}

void ahci_set_tags(struct ahci_port *port, unsigned tags)
{
    port->usable = UINT32_MAX >> (ATA_MOST_TAGS - CLAMP(tags, 1, CAP_SLOTS(port->capabilities)));
}

void ahci_set_disk(struct ahci_port *port, const uint8_t identify[IDENTIFY_BYTES])
{
    memcpy(port->identify, identify, IDENTIFY_BYTES);
}

bool ahci_set_interrupts(struct ahci_port *port, bool wanted, GError **error)
{
    if (wanted && !port->device->await_interrupt)
        return refuse(error, "the controller has no MSI interrupt, so it can only be polled");
    port->interrupts = wanted;
    apply_interrupts(port);
    return true;
}

const _Atomic unsigned *ahci_in_flight(const struct ahci_port *port)
{
    return &port->in_flight;
}
