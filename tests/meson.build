python = import('python').find_installation('/usr/bin/python3', required: false)
if not python.found()
  python = import('python').find_installation('python3')
endif

test_env = environment({
  'G_DEBUG': 'fatal-criticals',
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'LC_ALL': 'C.UTF-8',
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTHONPATH': meson.current_source_dir() / 'support',
  'TICKTREE_BUILD': meson.project_build_root(),
})

foreach folder : ['data', 'symbols', 'formats', 'cli', 'collector', 'patch', 'attach', 'sample', 'counters', 'project']
  subdir(folder)
endforeach
if get_option('gui')
  subdir('window')
endif
