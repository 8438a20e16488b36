make_profile = executable('make-profile', 'make-profile.c', dependencies: data_dep)
make_chain = executable('make-chain', 'make-chain.c', dependencies: data_dep)
executable('make-huge-profile', 'make-huge-profile.c', dependencies: data_dep) # For the benchmark.

foreach name : ['overview', 'graph', 'flame', 'calls', 'source', 'compare', 'live', 'depth', 'menus',
                'filters', 'events', 'waits', 'timeline', 'lines', 'memory']
  test('view-' + name, python,
    args: files('test_' + name + '.py'),
    env: window_env,
    depends: [window_depends, make_profile, make_chain, make_timeline],
    suite: 'ui',
    timeout: 600,
  )
endforeach
