"""PF-Net's errors under the `paper` protocol, from Huang et al., CVPR 2020."""

from pfnet_core.evaluation.metrics import Errors

HOLE = {
    "Airplane": Errors(1.091, 1.070),
    "Bag": Errors(3.929, 3.768),
    "Cap": Errors(5.290, 4.800),
    "Car": Errors(2.489, 1.839),
    "Chair": Errors(2.074, 1.824),
    "Guitar": Errors(0.456, 0.429),
    "Lamp": Errors(5.122, 3.460),
    "Laptop": Errors(1.247, 0.997),
    "Motorbike": Errors(2.206, 1.775),
    "Mug": Errors(3.138, 3.238),
    "Pistol": Errors(1.122, 1.055),
    "Skateboard": Errors(1.136, 1.337),
    "Table": Errors(2.235, 1.934),
}
MEAN_HOLE = Errors(2.426, 2.117)
TEST_SHAPES = 2874
