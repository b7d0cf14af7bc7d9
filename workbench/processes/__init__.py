"""Work in other processes, so that the window never waits and survives their crashes."""
