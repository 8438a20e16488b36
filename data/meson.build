data_sources = files(
  'demangle/demangle.c',
  'demangle/isolated.c',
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
  'model/heap-tables.c',
  'model/heap-view.c',
  'model/histogram.c',
  'model/located-sites.c',
  'model/locations.c',
  'model/priority-queue.c',
  'model/sample-log.c',
  'model/search.c',
  'model/session.c',
  'model/sort.c',
  'model/tables.c',
  'model/timeline.c',
  'model/wait-writer.c',
  'presentation/code-groups.c',
  'presentation/columns.c',
  'presentation/crashes.c',
  'presentation/diagnostics.c',
  'presentation/labels.c',
  'presentation/name-parts.c',
  'presentation/units.c',
  'presentation/wording.c',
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

# It limits its own address space, which leaves no room for a sanitizer.
demangler = executable('ticktree-demangler', 'demangle/isolated-main.c', 'demangle/libiberty.c',
  include_directories: root_include,
  dependencies: [dependency('glib-2.0'), cc.find_library('iberty')],
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: private_libdir,
)

data_lib = static_library('ticktree-data', data_sources,
  link_depends: demangler,
  include_directories: root_include,
  dependencies: data_deps,
)
data_dep = declare_dependency(
  link_with: data_lib,
  include_directories: root_include,
  dependencies: data_deps,
)
