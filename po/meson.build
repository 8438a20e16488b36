i18n = import('i18n')
# The catalogues land in po/LANGUAGE/LC_MESSAGES, so this folder is the build's locale folder.
i18n.gettext('ticktree', preset: 'glib')
