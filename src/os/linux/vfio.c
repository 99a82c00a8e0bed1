/* A container holds the IOMMU's mappings; a group joins it, and gives out its devices. */
#include "os/linux/vfio.h"

#include "os/block.h"
#include "os/clock.h"
#include "os/pci.h"
#include "os/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

struct vfio {
    struct pci_device device; /* first, so that it leads back here */
    int container;
    int group;
    int fd;
    int interrupts;
    char *registers;
    size_t register_bytes;
};

static volatile uint32_t *register_at(const struct pci_device *device, unsigned offset)
{
    return (volatile uint32_t *)(((const struct vfio *)device)->registers + offset);
}

/* x86 keeps this order by itself, so only the compiler has to be told. */
static uint32_t read_register(struct pci_device *device, unsigned offset)
{
    uint32_t value = *register_at(device, offset);

    atomic_signal_fence(memory_order_seq_cst);
    return value;
}

static void write_register(struct pci_device *device, unsigned offset, uint32_t value)
{
    atomic_signal_fence(memory_order_seq_cst);
    *register_at(device, offset) = value;
}

static bool map(struct pci_device *device, void *memory, size_t bytes, uint64_t address,
                GError **error)
{
    struct vfio_iommu_type1_dma_map wish = {sizeof wish,
                                            VFIO_DMA_MAP_FLAG_READ | VFIO_DMA_MAP_FLAG_WRITE,
                                            (uintptr_t)memory, address, bytes};

    return ioctl(((struct vfio *)device)->container, VFIO_IOMMU_MAP_DMA, &wish) == 0 ||
           refuse(error, "the IOMMU cannot map %s of buffers: %s", format_size(bytes).text,
                  g_strerror(errno));
}

static void unmap(struct pci_device *device, size_t bytes, uint64_t address)
{
    struct vfio_iommu_type1_dma_unmap wish = {.argsz = sizeof wish, .iova = address, .size = bytes};

    ioctl(((struct vfio *)device)->container, VFIO_IOMMU_UNMAP_DMA, &wish);
}

static void await_interrupt(struct pci_device *device, uint64_t ns)
{
    struct pollfd line = {((struct vfio *)device)->interrupts, POLLIN};
    struct timespec span = timespec_of(ns);
    eventfd_t count;

    if (ppoll(&line, 1, &span, NULL) > 0)
        eventfd_read(line.fd, &count);
}

static void sleep_ns(struct pci_device *device, uint64_t ns)
{
    (void)device;
    clock_sleep_ns(ns);
}

static uint64_t now_ns(struct pci_device *device)
{
    (void)device;
    return clock_now_ns();
}

int vfio_open_group(const char *controller)
{
    g_autofree char *number = sysfs_link_name(controller, "iommu_group");
    g_autofree char *node = g_strconcat("/dev/vfio/", number, NULL);

    return open(node, O_RDWR | O_CLOEXEC);
}

static bool open_device(struct vfio *vfio, const char *controller, GError **error)
{
    if ((vfio->container = open("/dev/vfio/vfio", O_RDWR | O_CLOEXEC)) < 0 ||
        (vfio->group = vfio_open_group(controller)) < 0 ||
        ioctl(vfio->group, VFIO_GROUP_SET_CONTAINER, &vfio->container) != 0)
        return refuse(error, "cannot open its IOMMU group in /dev/vfio: %s", g_strerror(errno));
    if (ioctl(vfio->container, VFIO_SET_IOMMU, VFIO_TYPE1v2_IOMMU) != 0)
        return refuse(error, "VFIO will not use the IOMMU: %s",
                      errno == EPERM ? "it does not remap interrupts" : g_strerror(errno));
    vfio->fd = ioctl(vfio->group, VFIO_GROUP_GET_DEVICE_FD, block_name(controller));
    return vfio->fd >= 0 || refuse(error, "VFIO will not open it: %s", g_strerror(errno));
}

/* Its size and flags stay 0 if there is none. */
static struct vfio_region_info region_of(const struct vfio *vfio, unsigned index)
{
    struct vfio_region_info region = {.argsz = sizeof region, .index = index};

    ioctl(vfio->fd, VFIO_DEVICE_GET_REGION_INFO, &region);
    return region;
}

static bool map_registers(struct vfio *vfio, unsigned bar, GError **error)
{
    struct vfio_region_info region = region_of(vfio, VFIO_PCI_BAR0_REGION_INDEX + bar);

    if (region.size && !(region.flags & VFIO_REGION_INFO_FLAG_MMAP))
        return refuse(error, "its registers share a page with another device's; the kernel's "
                             "parameter pci=resource_alignment can give them one of their own");
    vfio->register_bytes = region.size;
    vfio->registers =
        mmap(NULL, region.size, PROT_READ | PROT_WRITE, MAP_SHARED, vfio->fd, (off_t)region.offset);
    return vfio->registers != MAP_FAILED ||
           refuse(error, "cannot map its registers: %s", g_strerror(errno));
}

static bool allow_dma(const struct vfio *vfio, GError **error)
{
    off_t at = (off_t)region_of(vfio, VFIO_PCI_CONFIG_REGION_INDEX).offset + PCI_COMMAND;
    uint16_t command = 0;
    bool known = pread(vfio->fd, &command, sizeof command, at) == sizeof command;

    command |= PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER;
    return (known && pwrite(vfio->fd, &command, sizeof command, at) == sizeof command) ||
           refuse(error, "cannot allow it DMA: %s", g_strerror(errno));
}

static bool route_interrupts(struct vfio *vfio)
{
    g_autofree struct vfio_irq_set *wish = g_malloc(sizeof *wish + sizeof(int));

    vfio->interrupts = eventfd(0, EFD_CLOEXEC);
    *wish = (struct vfio_irq_set){.argsz = sizeof *wish + sizeof(int),
                                  .flags = VFIO_IRQ_SET_DATA_EVENTFD | VFIO_IRQ_SET_ACTION_TRIGGER,
                                  .index = VFIO_PCI_MSI_IRQ_INDEX,
                                  .count = 1};
    memcpy(wish->data, &vfio->interrupts, sizeof(int));
    return vfio->interrupts >= 0 && ioctl(vfio->fd, VFIO_DEVICE_SET_IRQS, wish) == 0;
}

struct pci_device *pci_open(const char *controller, unsigned bar, GError **error)
{
    struct vfio *vfio = g_new(struct vfio, 1);

    *vfio = (struct vfio){{read_register, write_register, map, unmap, NULL, sleep_ns, now_ns},
                          .container = -1,
                          .group = -1,
                          .fd = -1,
                          .interrupts = -1,
                          .registers = MAP_FAILED};
    if (!open_device(vfio, controller, error) || !map_registers(vfio, bar, error) ||
        !allow_dma(vfio, error)) {
        pci_close(&vfio->device);
        return NULL;
    }
    if (route_interrupts(vfio))
        vfio->device.await_interrupt = await_interrupt;
    return &vfio->device;
}

void pci_close(struct pci_device *device)
{
    struct vfio *vfio = (struct vfio *)device;
    const int files[] = {vfio->fd, vfio->interrupts, vfio->group, vfio->container};

    if (vfio->registers != MAP_FAILED)
        munmap(vfio->registers, vfio->register_bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    g_free(vfio);
}

void pci_add_interrupt_lines(GArray *lines, const char *controller)
{
    g_autofree char *below = g_strconcat(controller, "/any-disk", NULL);

    block_add_interrupt_lines(lines, below);
}
