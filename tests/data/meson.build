sample_lib = static_library('sample', 'sample.c', dependencies: data_dep)

foreach name : ['session', 'estimate', 'narrow', 'trees', 'graph', 'extremes', 'compare', 'figures', 'merge', 'events']
  test(name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: data_dep, link_with: sample_lib),
    env: test_env,
    suite: 'data',
    timeout: 240,
  )
endforeach

test('link-order', python,
  args: files('test_link_order.py'),
  env: test_env,
  suite: 'data',
  timeout: 240,
)
