data_sources = files(
  'builder-derive.c',
  'builder-reconcile.c',
  'builder-tail-calls.c',
  'builder.c',
  'columns.c',
  'error.c',
  'events.c',
  'hash.c',
  'histogram.c',
  'i18n.c',
  'json.c',
  'paths.c',
  'process.c',
  'session.c',
  'sort.c',
  'trust.c',
  'units.c',
)
data_deps = [gio_dep, math_dep, dependency('json-glib-1.0')]

subdir('symbols')
subdir('analysis')
subdir('formats')

data_lib = static_library('ticktree-data', data_sources,
  include_directories: root_include,
  dependencies: data_deps,
)
data_dep = declare_dependency(
  link_with: data_lib,
  include_directories: root_include,
  dependencies: data_deps,
)
