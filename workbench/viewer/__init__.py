"""The 3D view: camera, picking, renderers, and the widget that shows their frames."""
