sources += files(
  'linux/block.c',
  'linux/claim.c',
  'linux/clock.c',
  'linux/cpu.c',
  'linux/filesystem.c',
  'linux/machine.c',
  'linux/process.c',
  'linux/setting.c',
  'linux/sysfs.c',
  'posix/signals.c',
  'posix/thread.c',
)
