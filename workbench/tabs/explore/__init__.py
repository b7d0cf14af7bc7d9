"""The open document between its panels: Explore, and with several panes, Compare."""
