#pragma once

/* Opens the IOMMU group of a controller that vfio-pci has. One process at a time can. -1, errno. */
int vfio_open_group(const char *controller);
