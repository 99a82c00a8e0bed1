sources += files(
  'analysis.c',
  'cliff.c',
  'combine.c',
  'comparisons.c',
  'flaws.c',
  'gate.c',
  'knee.c',
  'rules_device.c',
  'rules_samples.c',
)
