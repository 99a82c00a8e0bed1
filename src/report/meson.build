sources += files(
  'details.c',
  'document.c',
  'figures.c',
  'findings.c',
  'headline.c',
  'method.c',
  'particulars.c',
  'report.c',
  'samples.c',
  'terminal.c',
  'wording.c',
)
