"""A scan as a surface, with no network: normals, floors, holes, free space and meshes."""
