<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/ticktree/Ticktree">
    <file>browser.ui</file>
    <file>dialogs/chooser.ui</file>
    <file>dialogs/export.ui</file>
    <file>dialogs/options.ui</file>
    <file>dialogs/order-preview.ui</file>
    <file>dialogs/profile.ui</file>
    <file>page.ui</file>
    <file>run/panel.ui</file>
    <file>shortcuts.ui</file>
    <file>start-page.ui</file>
    <file>table/table.ui</file>
    <file>window.ui</file>
    <file>style.css</file>
    <file>views/style.css</file>
  </gresource>
  <gresource prefix="/org/ticktree/Ticktree/icons/scalable/apps">
    <file>org.ticktree.Ticktree.svg</file>
    <file>org.ticktree.Ticktree-symbolic.svg</file>
  </gresource>
  <gresource prefix="/org/ticktree/Ticktree/icons/scalable/actions">
    <file>ticktree-estimated-symbolic.svg</file>
    <file>ticktree-graph-symbolic.svg</file>
    <file>ticktree-library-symbolic.svg</file>
    <file>ticktree-narrow-symbolic.svg</file>
    <file>ticktree-too-short-symbolic.svg</file>
    <file>ticktree-untimed-symbolic.svg</file>
  </gresource>
</gresources>
