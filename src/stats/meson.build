sources += files(
  'fit.c',
  'histogram.c',
  'interval.c',
  'summary.c',
)
