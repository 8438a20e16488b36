host_sources = files(
  'clocks.c',
  'dlang-log.c',
  'dlang.c',
  'inspect.c',
  'mappings.c',
  'method.c',
  'options.c',
  'patterns.c',
  'processes.c',
  'recording.c',
  'roster.c',
  'spawn.c',
  'standalone.c',
  'task.c',
)
host_deps = [data_dep]

subdir('patch')
subdir('instrument')
subdir('sample')
subdir('attach')

host_lib = static_library('ticktree-host', host_sources, dependencies: host_deps)
host_dep = declare_dependency(link_with: host_lib, dependencies: host_deps)
