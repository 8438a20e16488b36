foreach group : ['Sampling', 'SamplingWithoutPerf', 'Symbols', 'Memory']
  test(group, python, args: [files('test_sampling.py'), group],
    env: test_env, suite: 'sample', timeout: 600)
endforeach
