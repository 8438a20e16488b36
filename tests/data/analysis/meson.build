foreach name : ['estimate', 'filter', 'findings', 'trees', 'graph', 'extremes', 'compare', 'merge', 'waits']
  test(name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: data_dep, link_with: sample_lib),
    env: test_env,
    suite: 'analysis',
    timeout: 240,
  )
endforeach

test('link-order', python,
  args: files('test_link_order.py'),
  env: test_env,
  suite: 'analysis',
  timeout: 240,
)
