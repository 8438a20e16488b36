data_sources = files(
  'demangle/demangle.c',
  'demangle/libiberty.c',
  'demangle/short-names.c',
  'model/builder-derive.c',
  'model/builder-reconcile.c',
  'model/builder-tail-calls.c',
  'model/builder.c',
  'model/command-line.c',
  'model/copy.c',
  'model/count-log.c',
  'model/events.c',
  'model/histogram.c',
  'model/priority-queue.c',
  'model/sample-log.c',
  'model/search.c',
  'model/session.c',
  'model/sort.c',
  'model/tables.c',
  'model/timeline.c',
  'model/wait-writer.c',
  'presentation/columns.c',
  'presentation/diagnostics.c',
  'presentation/labels.c',
  'presentation/name-parts.c',
  'presentation/units.c',
  'util/error.c',
  'util/hash.c',
  'util/i18n.c',
  'util/install-paths.c',
)
data_deps = [
  gio_dep,
  math_dep,
  dependency('json-glib-1.0'),
  dependency('threads'),
  cc.find_library('iberty'),
]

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
