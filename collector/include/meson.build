install_headers('ticktree.h')
