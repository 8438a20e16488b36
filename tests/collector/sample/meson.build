foreach group : [
  'Accuracy', 'AccuracyForAnOrdinaryUser', 'AccuracyWithoutPerf', 'Stops', 'Paths', 'Sampling',
  'SamplingWithoutPerf', 'Symbols',
]
  test(group, python, args: [files('test_sampling.py'), group],
    env: test_env, suite: 'sample', timeout: 600)
endforeach

foreach group : ['Waits', 'WaitsWithoutPerf']
  test(group, python, args: [files('test_waits.py'), group],
    env: test_env, suite: 'sample', timeout: 600)
endforeach
