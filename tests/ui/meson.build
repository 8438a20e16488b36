# The probe is preloaded, so it must not bring a sanitizer's runtime of its own.
probe = shared_module('probe', 'probe.c',
  c_args: ui_args,
  dependencies: [
    dependency('gtk4-x11'),
    dependency('vte-2.91-gtk4'),
    dependency('json-glib-1.0'),
    gio_dep,
  ],
  override_options: ['b_sanitize=none'],
)

window_env = test_env
window_env.append('PYTHONPATH', meson.current_source_dir())
window_depends = [window, ui_schemas, probe]

subdir('views')
drag_source = executable('drag-source', 'drag-source.c',
  c_args: ui_args,
  dependencies: dependency('gtk4'),
  override_options: ['b_sanitize=none'],
)

foreach name : ['main_job', 'files', 'tables', 'trees', 'recording', 'terminal', 'closing', 'access',
                'again', 'names']
  test('window-' + name, python,
    args: files('test_' + name + '.py'),
    env: window_env,
    depends: [window_depends, drag_source],
    suite: 'ui',
    timeout: 600,
  )
endforeach

test('gtk-internals', python,
  args: files('test_gtk_internals.py'),
  env: window_env,
  depends: executable('gtk-internals', 'gtk-internals.c', '../../ui/util/gtk-internals.c',
    c_args: ui_args,
    include_directories: root_include,
    dependencies: dependency('gtk4'),
    override_options: ['b_sanitize=none'],
  ),
  suite: 'ui',
  timeout: 120,
)
