# Every back end has these.
sources += files(
  'posix/clock.c',
  'posix/files.c',
  'posix/machine.c',
  'posix/path.c',
  'posix/process.c',
  'posix/setting.c',
  'posix/signals.c',
  'posix/stack.c',
  'posix/thread.c',
  'posix/usage.c',
)

if platform == 'linux'
  sources += files(
    'linux/affinity.c',
    'linux/block.c',
    'linux/cgroup.c',
    'linux/claim.c',
    'linux/contents.c',
    'linux/controller.c',
    'linux/cpu.c',
    'linux/disk.c',
    'linux/filesystem.c',
    'linux/handover.c',
    'linux/kernel_log.c',
    'linux/libata.c',
    'linux/machine.c',
    'linux/native.c',
    'linux/nvme.c',
    'linux/sampler.c',
    'linux/scsi.c',
    'linux/scsi_cache.c',
    'linux/setting.c',
    'linux/symbols.c',
    'linux/sysfs.c',
    'linux/vfio.c',
  )
else
  sources += files(
    'posix/fallback/absent.c',
    'posix/fallback/claim.c',
    'posix/fallback/files.c',
    'posix/fallback/handover.c',
    'posix/fallback/memory.c',
    'posix/fallback/native.c',
  )
endif

if platform == 'posix'
  sources += files(
    'posix/fallback/block.c',
    'posix/fallback/cpu.c',
    'posix/fallback/machine.c',
    'posix/fallback/mount.c',
  )
elif platform == 'freebsd'
  sources += files(
    'freebsd/block.c',
    'freebsd/cpu.c',
    'freebsd/disk.c',
    'freebsd/geom.c',
    'freebsd/interrupts.c',
    'freebsd/machine.c',
    'freebsd/mount.c',
    'freebsd/sysctl.c',
  )
endif

if platform == 'linux' and is_static
  cli_sources += files('linux/static.c')
endif
