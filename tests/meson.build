python = import('python').find_installation('/usr/bin/python3', required: false)
if not python.found()
  python = import('python').find_installation('python3')
endif

test_env = environment({
  # An abort cannot be mistaken for one of the command's own exit statuses.
  'ASAN_OPTIONS': 'abort_on_error=1',
  'G_DEBUG': 'fatal-criticals',
  'G_SLICE': 'always-malloc',
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'LC_ALL': 'C.UTF-8',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions="@0@"'.format(
    meson.current_source_dir() / 'support' / 'leaks.supp',
  ),
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTHONPATH': meson.current_source_dir() / 'support',
  'TICKTREE_BUILD': meson.project_build_root(),
  'UBSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1:print_stacktrace=1',
  'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
})

foreach folder : ['data', 'collector', 'app', 'lines', 'fuzz', 'project']
  subdir(folder)
endforeach
if get_option('gui')
  subdir('ui')
endif
