#include "scripted.h"

#include <string.h>

/* A port's registers, in words of four bytes. */
enum {
    CLB = 0,
    FB = 2,
    IS = 4,
    IE,
    CMD,
    TFD = 8,
    SIG,
    SSTS,
    SCTL,
    SERR,
    SACT,
    CI
};

enum {
    ST = 1 << 0,
    FRE = 1 << 4,
    FR = 1 << 14,
    CR = 1 << 15,
    DHRS = 1 << 0,
    SDBS = 1 << 3,
    PCS = 1 << 6,
    IFS = 1 << 27,
    TFES = 1 << 30,
};

struct mapping {
    uint8_t *memory;
    size_t bytes;
    uint64_t address;
};

/* A command as it stands in a slot. */
struct order {
    uint8_t *header;
    const uint8_t *frame;
    bool queued;
    bool writes;
    uint64_t sector;
    uint32_t sectors; /* 0 unless it reads or writes the medium */
};

static uint8_t *reach(const struct scripted *self, uint64_t address, size_t bytes)
{
    for (guint i = 0; i < self->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(self->mappings, struct mapping, i);

        if (address >= mapping->address && address + bytes <= mapping->address + mapping->bytes)
            return mapping->memory + (address - mapping->address);
    }
    g_error("the IOMMU stopped an access to %" G_GINT64_MODIFIER "x", address);
}

static uint64_t number_at(const uint8_t *bytes, size_t count)
{
    uint64_t number = 0;

    memcpy(&number, bytes, count);
    return number;
}

static void seal(uint8_t sector[512])
{
    sector[511] = 0;
    for (int i = 0; i < 511; i++)
        sector[511] -= sector[i];
}

void scripted_identify(const struct scripted *controller, uint8_t sector[512])
{
    uint16_t words[256] = {
        [3] = 16,
        [10] = (uint16_t)controller->serial,
        [27] = 0x4142,
        [47] = 0x8010,
        [49] = 0x0300,
        [53] = 7,
        [59] = (uint16_t)(0x100 | controller->multi_count),
        [64] = 3,
        [75] = 31,
        [76] = 0x0106,
        [82] = 0x0020,
        [83] = 0x7400,
        [84] = 0x4000,
        [85] = controller->write_cache ? 0x0020 : 0,
        [87] = 0x4000,
        [88] = 0x003f,
        [102] = 0x0b00,
    };

    memcpy(sector, words, 512);
}

static struct order order_in(const struct scripted *self, unsigned slot)
{
    uint8_t *header = reach(self, self->port[CLB] + 32 * slot, 32);
    const uint8_t *frame = reach(self, number_at(header + 8, 8), 20);
    bool queued = frame[2] == 0x60 || frame[2] == 0x61;
    bool transfers = queued || memchr((uint8_t[]){0x24, 0x34, 0x29, 0x39, 0x25, 0x35}, frame[2], 6);
    uint32_t count = queued ? frame[3] | frame[11] << 8 : frame[12] | frame[13] << 8;

    g_assert_cmpuint(header[0] & 31, ==, 5);
    g_assert_cmpuint(number_at(header + 8, 8) % 128, ==, 0);
    g_assert_true(frame[0] == 0x27 && frame[1] == 0x80);
    return (struct order){header,
                          frame,
                          queued,
                          transfers && (frame[2] == 0x61 || frame[2] >> 4 == 3),
                          number_at(frame + 4, 3) | number_at(frame + 8, 3) << 24,
                          transfers ? count : 0};
}

static void move_data(const struct scripted *self, const struct order *order, uint8_t *data,
                      uint32_t bytes)
{
    uint32_t moved = 0;

    g_assert_cmpint(order->header[0] >> 6 & 1, ==, order->writes);
    for (unsigned i = 0; i < number_at(order->header + 2, 2); i++) {
        const uint8_t *piece = reach(self, number_at(order->header + 8, 8) + 128 + 16 * i, 16);
        uint32_t length = (uint32_t)(number_at(piece + 12, 4) & 0x3fffff) + 1;
        uint8_t *memory = reach(self, number_at(piece, 8), length);

        g_assert_cmpuint(moved + length, <=, bytes);
        memcpy(order->writes ? data + moved : memory, order->writes ? memory : data + moved,
               length);
        moved += length;
    }
    g_assert_cmpuint(moved, ==, bytes);
    memcpy(order->header + 4, &moved, 4);
}

static void raise_status(struct scripted *self, uint32_t bits)
{
    self->interrupted |=
        self->control & 2 && bits & self->port[IE] && !(self->port[IS] & self->port[IE]);
    self->port[IS] |= bits;
}

static void write_registers(uint8_t *frame, uint8_t status, uint8_t error, uint64_t sector)
{
    frame[2] = status;
    frame[3] = error;
    memcpy(frame + 4, &sector, 3);
    memcpy(frame + 8, (uint8_t *)&sector + 3, 3);
}

static void answer(struct scripted *self, unsigned slot, bool queued, uint8_t error)
{
    uint8_t *frame = reach(self, self->port[FB] + (queued ? 0x58 : 0x40), queued ? 8 : 20);
    uint8_t status = error ? 0x41 : 0x40;

    frame[0] = queued ? 0xa1 : 0x34;
    if (!queued)
        write_registers(frame, status, error, self->sector);
    self->port[TFD] = (uint32_t)(error << 8 | status);
    self->taken &= ~(1U << slot);
    self->halted = error;
    if (!error)
        self->port[queued ? SACT : CI] &= ~(1U << slot);
    else if (queued)
        self->failed_tag = (int)slot;
    raise_status(self, error ? TFES : queued ? SDBS : DHRS);
}

/* Returns the error register. */
static uint8_t read_log(struct scripted *self, const struct order *order)
{
    uint8_t page[512] = {(uint8_t)self->failed_tag};

    g_assert_true(order->sector == 0x10 && self->failed_tag >= 0);
    if (self->log == LOG_MISSING)
        return 0x04;
    write_registers(page, 0x41, 0x40, self->sector);
    seal(page);
    page[0] ^= self->log == LOG_DAMAGED;
    move_data(self, order, page, sizeof page);
    self->failed_tag = -1;
    return 0;
}

/* Likewise. After a queued command has failed, a disk takes nothing but a read of its log. */
static uint8_t perform(struct scripted *self, const struct order *order)
{
    const uint8_t *frame = order->frame;
    uint8_t sector[512];

    if (frame[2] == 0x2f)
        return read_log(self, order);
    if (self->failed_tag >= 0)
        return 0x04;
    if (order->sectors) {
        g_assert_cmpuint((order->sector - SCRIPTED_BASE + order->sectors) * 512, <=,
                         SCRIPTED_BYTES);
        move_data(self, order, self->data + (order->sector - SCRIPTED_BASE) * 512,
                  order->sectors * 512);
    } else if (frame[2] == 0xec) {
        scripted_identify(self, sector);
        move_data(self, order, sector, sizeof sector);
    } else if (frame[2] == 0xc6) {
        self->multi_count = frame[12];
    } else if (frame[2] == 0xef && frame[3] == 0x03) {
        self->mode = frame[12];
    } else if (frame[2] == 0xef) {
        self->write_cache = frame[3] == 0x02;
    }
    return 0;
}

static void serve(struct scripted *self, unsigned slot)
{
    struct order order = order_in(self, slot);
    enum fault fault = self->sector - order.sector < order.sectors ? self->fault : FAULT_NONE;

    if (fault == FAULT_SILENT || fault == FAULT_SILENT_AND_RUNNING) {
        self->ignored |= 1U << slot;
        self->stuck = fault == FAULT_SILENT_AND_RUNNING;
    } else if (fault == FAULT_GARBLED || fault == FAULT_SWAPPED) {
        self->halted = true;
        raise_status(self, fault == FAULT_GARBLED ? IFS : PCS);
    } else if (fault >= FAULT_UNREADABLE && fault <= FAULT_UNREADABLE_AND_BUSY) {
        answer(self, slot, order.queued, 0x40);
        self->port[TFD] |= fault == FAULT_UNREADABLE_AND_BUSY ? 0x08 : 0;
        self->fault = fault == FAULT_UNREADABLE_ONCE ? FAULT_NONE : fault;
    } else {
        answer(self, slot, order.queued, perform(self, &order));
        order.header[5] -= fault == FAULT_SHORT ? 2 : 0;
    }
}

/* Ends one command, in no particular order. */
static void tick(struct scripted *self)
{
    unsigned slot = (unsigned)g_test_rand_int_range(0, 32);
    uint32_t open = self->taken & ~self->ignored;

    if (!open || self->halted)
        return;
    while (!(open >> slot & 1))
        slot = (slot + 1) % 32;
    serve(self, slot);
}

static void issue(struct scripted *self, uint32_t slots)
{
    g_assert_true(self->port[CMD] & ST && !(slots & self->taken));
    g_assert_cmpuint(g_bit_storage(slots), <=, (self->capabilities >> 8 & 31) + 1);
    for (unsigned slot = 0; slot < 32; slot++) {
        if (!(slots >> slot & 1))
            continue;

        struct order order = order_in(self, slot);

        if (order.queued)
            g_assert_true(self->port[SACT] >> slot & 1 && order.frame[12] == slot << 3 &&
                          !self->port[CI]);
        else
            g_assert_true(!self->taken && !self->port[SACT]);
        self->port[CI] |= order.queued ? 0 : 1U << slot;
        self->taken |= 1U << slot;
        self->ignored &= ~(1U << slot);
        self->commands[order.frame[2]]++;
    }
    self->most_at_once = MAX(self->most_at_once, (unsigned)__builtin_popcount(self->taken));
}

static void write_command(struct scripted *self, uint32_t value)
{
    uint32_t *port = self->port;

    if (value & ST && !(port[CMD] & ST))
        g_assert_true(port[CMD] & FRE && !(port[CMD] & CR) && !(port[TFD] & 0x88) &&
                      (port[SSTS] & 15) == 3 && !port[SERR] && port[CLB] % 1024 == 0 &&
                      port[FB] % 256 == 0);
    g_assert_true(value & FRE || !(port[CMD] & CR) || self->stuck);
    if (!(value & ST)) {
        port[SACT] = port[CI] = self->taken = 0;
        self->halted = false;
    }
    port[CMD] = (value & ~(uint32_t)(FR | CR)) | (value & FRE ? FR : 0) |
                (value & ST || self->stuck ? CR : 0);
}

static void write_link_control(struct scripted *self, uint32_t value)
{
    uint32_t *port = self->port;

    g_assert_false(port[CMD] & (ST | CR));
    if ((value & 15) == 1) {
        self->reset_since_ns = self->now_ns;
        port[SSTS] = 0;
        port[TFD] = 0x7f;
    } else if ((port[SCTL] & 15) == 1) {
        g_assert_cmpuint(self->now_ns - self->reset_since_ns, >=, 1000000);
        self->link_resets++;
        if (self->serial_after_reset)
            self->serial = self->serial_after_reset;
        self->write_cache = true;
        self->multi_count = 0;
        self->failed_tag = -1;
        port[SSTS] = self->fault == FAULT_NO_LINK ? 0 : 0x133;
        port[SERR] = 1 << 26;
        port[SIG] = self->fault == FAULT_OPTICAL ? 0xeb140101 : 0x101;
    }
    port[SCTL] = value;
}

static void write_port(struct scripted *self, unsigned word, uint32_t value)
{
    uint32_t *port = self->port;

    if (word == CMD)
        write_command(self, value);
    else if (word == SCTL)
        write_link_control(self, value);
    else if (word == CI)
        issue(self, value);
    else if (word == SACT)
        port[SACT] |= value;
    else if (word == IS || word == SERR)
        port[word] &= ~value;
    else
        port[word] = value;
    g_assert_false(word < IS && port[CMD] & (CR | FR));
    /* The disk's first frame is taken in only once the link's change has been seen. */
    if (word == SERR && port[TFD] == 0x7f && port[SSTS] && self->fault != FAULT_NEVER_READY)
        port[TFD] = 0x150;
}

static unsigned word_of(const struct scripted *self, unsigned offset)
{
    g_assert_true(self->control >> 31);
    g_assert_cmpuint((offset - 0x100) / 0x80, ==, SCRIPTED_PORT);
    return offset % 0x80 / 4;
}

static void write_register(struct pci_device *device, unsigned offset, uint32_t value)
{
    struct scripted *self = (struct scripted *)device;

    if (self->fault == FAULT_VANISHED)
        return;
    if (offset >= 0x100) {
        write_port(self, word_of(self, offset), value);
    } else if (offset == 4 && value & 1) {
        memset(self->port, 0, sizeof self->port);
        self->control = self->fault == FAULT_ENDLESS_RESET ? value : 0;
        self->taken = 0;
        self->stuck = self->halted = false;
        self->controller_resets++;
    } else if (offset == 4) {
        self->control = value | (self->control & 1);
    }
}

static uint32_t read_register(struct pci_device *device, unsigned offset)
{
    struct scripted *self = (struct scripted *)device;

    self->now_ns += self->read_ns;
    if (self->fault == FAULT_VANISHED)
        return UINT32_MAX;
    if (offset < 0x100)
        return offset == 0 ? self->capabilities : offset == 4 ? self->control : 0x3f;
    tick(self);
    return self->port[word_of(self, offset)];
}

static bool map(struct pci_device *device, void *memory, size_t bytes, uint64_t address,
                GError **error)
{
    struct mapping mapping = {memory, bytes, address};

    (void)error;
    g_assert_cmpuint(((uintptr_t)memory | bytes | address) % 4096, ==, 0);
    g_assert_cmpuint(address + bytes, <=, UINT32_MAX);
    g_array_append_val(((struct scripted *)device)->mappings, mapping);
    return true;
}

static void unmap(struct pci_device *device, size_t bytes, uint64_t address)
{
    struct scripted *self = (struct scripted *)device;
    const struct mapping *last =
        &g_array_index(self->mappings, struct mapping, self->mappings->len - 1);

    g_assert_true(last->bytes == bytes && last->address == address);
    g_assert_true(!self->taken || self->fault == FAULT_VANISHED);
    g_array_set_size(self->mappings, self->mappings->len - 1);
}

static void await_interrupt(struct pci_device *device, uint64_t ns)
{
    struct scripted *self = (struct scripted *)device;

    self->sleeps++;
    tick(self);
    self->now_ns += self->interrupted ? 0 : ns;
    self->interrupted = false;
}

static void sleep_ns(struct pci_device *device, uint64_t ns)
{
    ((struct scripted *)device)->now_ns += ns;
}

static uint64_t now_ns(struct pci_device *device)
{
    return ((struct scripted *)device)->now_ns;
}

struct scripted *scripted_new(void)
{
    struct scripted *self = g_new(struct scripted, 1);

    *self = (struct scripted){
        {read_register, write_register, map, unmap, await_interrupt, sleep_ns, now_ns},
        .capabilities = 0x40009f05,
        .read_ns = 1000,
        .serial = 'a',
        .data = g_malloc0(SCRIPTED_BYTES),
        .mappings = g_array_new(false, false, sizeof(struct mapping)),
        .failed_tag = -1,
    };
    return self;
}

void scripted_free(struct scripted *controller)
{
    g_assert_cmpuint(controller->mappings->len, ==, 0);
    g_assert_true(!(controller->port[CMD] & (ST | FRE)) || controller->fault == FAULT_VANISHED);
    g_array_unref(controller->mappings);
    g_free(controller->data);
    g_free(controller);
}
