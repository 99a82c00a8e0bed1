sources += files(
  'histogram.c',
  'interval.c',
  'summary.c',
)
