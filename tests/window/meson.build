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
