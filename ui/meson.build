gnome = import('gnome')

ui_deps = [
  data_dep,
  host_dep,
  dependency('gtk4', version: '>= 4.8'),
  dependency('libadwaita-1', version: '>= 1.2'),
  dependency('vte-2.91-gtk4'),
]
ui_args = [
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
  '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  '-DTT_RESOURCES="/org/ticktree/Ticktree"',
]
ui_sources = files(
  'application.c',
  'browser.c',
  'cells.c',
  'clicks.c',
  'describe.c',
  'dialogs/attach.c',
  'dialogs/chooser.c',
  'dialogs/export.c',
  'dialogs/files.c',
  'dialogs/frequency.c',
  'dialogs/message.c',
  'dialogs/options.c',
  'dialogs/order-preview.c',
  'dialogs/picker.c',
  'dialogs/profile.c',
  'draft.c',
  'elide.c',
  'function-list.c',
  'function-menu.c',
  'history.c',
  'job.c',
  'labels.c',
  'loading.c',
  'main.c',
  'marks.c',
  'narrowing-controls.c',
  'page-file.c',
  'page-run.c',
  'page.c',
  'recent.c',
  'run/launch.c',
  'run/panel.c',
  'run/run.c',
  'saving.c',
  'settings.c',
  'start-page.c',
  'state.c',
  'table/cell.c',
  'table/columns.c',
  'table/input.c',
  'table/multi-selection.c',
  'table/positions.c',
  'table/rows.c',
  'table/table.c',
  'table/widths.c',
  'trees.c',
  'view.c',
  'window-actions.c',
  'window-baseline.c',
  'window-close.c',
  'window-drag.c',
  'window-record.c',
  'window.c',
)
ui_sources += gnome.compile_resources('resources', 'ticktree.gresource.xml',
  source_dir: ['.', 'icons', '../packaging/icons'],
  c_name: 'tt_ui',
)

subdir('views')

schema = app_id + '.gschema.xml'
ui_schemas = gnome.compile_schemas(build_by_default: true, depend_files: schema)
install_data(schema, install_dir: get_option('datadir') / 'glib-2.0' / 'schemas')

window = executable('ticktree-window', ui_sources,
  c_args: ui_args,
  dependencies: ui_deps,
  install: true,
)
