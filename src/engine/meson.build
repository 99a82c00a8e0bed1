sources += files(
  'ata.c',
  'engine.c',
  'io_uring.c',
  'libaio.c',
  'mmap.c',
  'null.c',
  'psync.c',
)
