foreach folder : ['runtime', 'counting', 'heap', 'patch', 'attach', 'sample', 'library']
  subdir(folder)
endforeach
