/* The way of a command when all goes well: from waiting, through a slot, to ended. */
#include "ata/ahci/port.h"

#include <errno.h>
#include <stdatomic.h>

/* The registers are read this often even without news, as not every error brings any. */
#define SPINS_PER_LOOK 4096
#define LONGEST_SLEEP_NS SECOND
#define LOOKS_PER_CLOCK 256

/* Buffers that the controller may reach. */
struct window {
    struct ahci_port *port;
    uintptr_t start;
    size_t bytes;
    uint64_t address;
};

/* Queued commands go together; any other has the disk to itself. */
static bool has_room_for(const struct ahci_port *port, const struct ata_task *task)
{
    return !port->active ||
           (port->queued && task->command.protocol == ATA_NCQ && port->usable & ~port->active);
}

static void issue_waiting(struct ahci_port *port)
{
    uint32_t loaded = 0;

    while (port->waiting.first && has_room_for(port, port->waiting.first)) {
        struct ata_task *task = ata_line_take(&port->waiting);
        unsigned slot = (unsigned)__builtin_ctz(~port->active);

        port->slots[slot] = task;
        if (port->broken) {
            slot_end(port, slot, (struct ata_answer){ATA_LOST});
            continue;
        }
        slot_load(port, slot, task);
        port->queued = task->command.protocol == ATA_NCQ;
        port->active |= 1U << slot;
        loaded |= 1U << slot;
    }
    if (loaded)
        slots_issue(port, loaded, port->queued);
    atomic_store_explicit(&port->in_flight, (unsigned)__builtin_popcount(port->active),
                          memory_order_relaxed);
}

/* Reading a register is a trip over the bus. The frame that ends queued commands is in memory. */
static bool has_news(const struct ahci_port *port)
{
    return port->memory->received.tags_ended || port->expecting || !port->queued;
}

static void await_news(const struct ahci_port *port, uint64_t most_ns)
{
    if (port->interrupts)
        port->device->await_interrupt(port->device, MIN(most_ns, LONGEST_SLEEP_NS));
    else if (!has_news(port))
        for (unsigned i = 0; i < SPINS_PER_LOOK && !port->memory->received.tags_ended; i++)
            continue;
}

/* Before the registers are read, so that what ends afterwards is announced anew. */
static void take_news(struct ahci_port *port)
{
    if (port->memory->received.tags_ended) {
        port->memory->received.tags_ended = 0;
        port->expecting = true;
        atomic_thread_fence(memory_order_seq_cst);
    }
    if (port->interrupts) {
        port_write(port, PORT_IS, IS_ENDED);
        port->device->write(port->device, HOST_IS, 1U << port->number);
    }
}

/* A command that is there for two rounds has timed out. None needs a time stamp for that. */
static void keep_watch(struct ahci_port *port)
{
    uint64_t now_ns = port_now_ns(port);

    if (now_ns < port->next_round_ns)
        return;
    if (port->overdue)
        recover_from_silence(port);
    port->overdue = port->active;
    port->next_round_ns = now_ns + PATIENCE_NS;
}

static void look(struct ahci_port *port)
{
    take_news(port);

    /* In this order: a controller may free the slot of a command that failed. */
    uint32_t ended = port->active & ~slots_busy(port, port->queued);
    uint32_t trouble = port_read(port, PORT_IS) & IS_TROUBLE;

    /* §6.2.2.2: after the disk's own error, the queued commands that it did end are good. */
    if (!trouble || (trouble == IS_DISK_ERROR && port->queued))
        FOR_EACH_SLOT (slot, ended)
            slot_end(port, slot, slot_answer(port, slot, &port->slots[slot]->command, 0));
    if (trouble)
        recover_from_error(port, trouble);
    if (ended || trouble)
        port->expecting = false;
    else if (port->interrupts || ++port->empty_looks % LOOKS_PER_CLOCK == 0)
        keep_watch(port);
}

static struct ata_task *reap(void *queue, uint64_t wait_ns)
{
    struct ahci_port *port = ((struct window *)queue)->port;
    bool timed = wait_ns && wait_ns != UINT64_MAX;
    uint64_t deadline_ns = timed ? port_now_ns(port) + wait_ns : 0;

    issue_waiting(port);
    while (port->active && !port->ended.first && (wait_ns || has_news(port))) {
        if (wait_ns)
            await_news(port, wait_ns);
        look(port);
        issue_waiting(port);
        if (timed) {
            uint64_t now_ns = port_now_ns(port);

            wait_ns = deadline_ns - MIN(now_ns, deadline_ns);
        }
        if (!wait_ns)
            break;
    }
    return ata_line_take(&port->ended);
}

/* It goes out with the next reap, so that one write to the controller starts a whole batch. */
static void submit(void *queue, struct ata_task *task)
{
    const struct window *window = queue;
    size_t offset = (uintptr_t)task->data - window->start;
    uint32_t bytes = task->command.data_bytes;
    bool fits = !bytes || (bytes <= MOST_PIECES * PIECE_BYTES && offset <= window->bytes &&
                           bytes <= window->bytes - offset);

    task->address = window->address + offset;
    if (!fits)
        task->answer = (struct ata_answer){ATA_NOT_SENT, EFAULT};
    ata_line_add(fits ? &window->port->waiting : &window->port->ended, task);
}

static void *open_queue(void *owner, unsigned depth, void *buffers, size_t buffer_bytes,
                        GError **error)
{
    struct ahci_port *port = owner;
    struct window window = {port, (uintptr_t)buffers, whole_pages(buffer_bytes),
                            port->free_address};

    (void)depth;
    if (window.bytes > ADDRESS_LIMIT - window.address) {
        error_set(error, STATUS_REFUSED, "--bs and --depth need %s of buffers; our driver maps %s",
                  format_size(window.bytes).text, format_size(ADDRESS_LIMIT - window.address).text);
        return NULL;
    }
    if (window.bytes &&
        !port->device->map(port->device, buffers, window.bytes, window.address, error))
        return NULL;
    port->free_address += window.bytes;
    return g_memdup2(&window, sizeof window);
}

static void close_queue(void *queue)
{
    struct window *window = queue;
    struct ahci_port *port = window->port;

    while (reap(window, UINT64_MAX))
        continue;
    if (window->bytes)
        port->device->unmap(port->device, window->bytes, window->address);
    if (port->free_address == window->address + window->bytes)
        port->free_address = window->address;
    g_free(window);
}

const struct ata_transport ata_ahci = {open_queue, close_queue, submit, reap};
