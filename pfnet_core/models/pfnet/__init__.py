"""PF-Net (Huang et al., CVPR 2020): the missing region as a pyramid of three levels."""
