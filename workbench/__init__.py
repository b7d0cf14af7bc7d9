"""The desktop application. It holds no geometry or learning: that is `pfnet_core`."""
