"""GRJointNet (arXiv 2311.13997): completion and part segmentation on a 3D grid."""
