<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/ticktree/Ticktree">
    <file>browser/browser.ui</file>
    <file>dialogs/chooser.ui</file>
    <file>document/export-dialog.ui</file>
    <file>document/link-order-preview.ui</file>
    <file>document/page.ui</file>
    <file>recording/options-group.ui</file>
    <file>recording/profile-dialog.ui</file>
    <file>recording/run-panel.ui</file>
    <file>table/table.ui</file>
    <file>views/callers/callers-view.ui</file>
    <file>views/callgraph/graph-view.ui</file>
    <file>views/calltree/tree-view.ui</file>
    <file>views/compare/compare-view.ui</file>
    <file>views/durations/durations-view.ui</file>
    <file>views/waits/waits-view.ui</file>
    <file>views/flamegraph/flame-view.ui</file>
    <file>views/overview/overview-view.ui</file>
    <file>views/source/source-view.ui</file>
    <file>views/timeline/timeline-panel.ui</file>
    <file>window/shortcuts.ui</file>
    <file>window/start-page.ui</file>
    <file>window/window.ui</file>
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
    <file>ticktree-inlined-symbolic.svg</file>
    <file>ticktree-library-symbolic.svg</file>
    <file>ticktree-filter-symbolic.svg</file>
    <file>ticktree-too-short-symbolic.svg</file>
    <file>ticktree-untimed-symbolic.svg</file>
  </gresource>
</gresources>
