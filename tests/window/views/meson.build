make_profile = executable('make-profile', 'make-profile.c', dependencies: data_dep)

foreach name : ['overview', 'graph', 'flame', 'calls', 'source', 'compare', 'live']
  test('view-' + name, python,
    args: files('test_' + name + '.py'),
    env: window_env,
    depends: [window_depends, make_profile],
    suite: 'window',
    timeout: 600,
  )
endforeach
