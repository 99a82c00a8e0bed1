sources += files(
  'counter.c',
  'facts.c',
  'metric.c',
  'outcome.c',
  'pairing.c',
  'plan.c',
  'postmark.c',
  'profile.c',
  'record.c',
  'result.c',
  'result_read.c',
  'result_write.c',
)
