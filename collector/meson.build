subdir('include')
subdir('runtime')
subdir('library')
subdir('host')
