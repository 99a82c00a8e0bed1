sources += files(
  'ata.c',
  'engine.c',
  'mmap.c',
  'null.c',
  'psync.c',
)
sources += platform == 'linux' ? files('io_uring.c', 'libaio.c') : files('absent.c')
