project(
  'ioverdict',
  'c',
  version: '0.3.0',
  license: 'BSD-2-Clause',
  meson_version: '>=0.60',
  default_options: ['c_std=gnu11', 'optimization=2', 'debug=true', 'warning_level=2'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DIOVERDICT_VERSION="@0@"'.format(meson.project_version()),
  # Tables leave their trailing members at zero on purpose.
  '-Wno-missing-field-initializers',
  language: 'c',
)
strict = compiler.get_supported_arguments(
  '-Wconversion',
  '-Wshadow',
  '-Wformat-security',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
  '-Wlogical-op',
  '-Wduplicated-cond',
)

platform = get_option('platform')
if platform == 'auto'
  platform = host_machine.system() in ['linux', 'freebsd'] ? host_machine.system() : 'posix'
endif

is_static = '-static' in get_option('c_link_args')

libraries = [dependency('threads'), compiler.find_library('m')]
versions = {'glib-2.0': '2.68', 'gsl': '2.5', 'jansson': '2.12'}
if platform == 'linux'
  libraries += compiler.find_library('aio')
  versions += {'liburing': '2.3', 'blkid': '2.32'}
else
  title = platform == 'freebsd' ? 'FreeBSD' : 'POSIX'
  add_project_arguments('-DPORTABLE_PLATFORM="@0@"'.format(title), language: 'c')
endif
foreach name, least : versions
  libraries += dependency(name, version: '>=' + least, include_type: 'system')
endforeach

# Each layer includes only those before it.
sources = []
cli_sources = []
foreach layer : [
  'base',
  'stats',
  'model',
  'os',
  'guard',
  'ata',
  'probe',
  'engine',
  'workload',
  'runner',
  'import',
  'analysis',
  'report',
  'cli',
]
  subdir('src' / layer)
endforeach

headers = include_directories('src')
core = declare_dependency(
  link_with: static_library(
    'ioverdict',
    sources,
    c_args: strict,
    include_directories: headers,
    dependencies: libraries,
  ),
  include_directories: headers,
  dependencies: libraries,
)
cli = declare_dependency(
  link_whole: static_library('cli', cli_sources, c_args: strict, dependencies: core),
  dependencies: core,
)
executable('ioverdict', 'src/cli/entry.c', c_args: strict, dependencies: cli, install: true)

mpi = is_static ? disabler() : dependency('mpi', language: 'c', required: false, include_type: 'system')
if mpi.found()
  executable(
    'ioverdict-mpi',
    'src/cli/entry_mpi.c',
    c_args: strict,
    dependencies: [cli, mpi],
    build_by_default: false,
  )
endif

subdir('tests/unit')
subdir('tests/guest')
# Its seeds name engines that only Linux has.
if platform == 'linux'
  subdir('tests/fuzz')
endif
