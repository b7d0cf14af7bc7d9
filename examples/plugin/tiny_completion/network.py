from torch import Tensor, nn

from pfnet_core.models.network import Network, Prediction, Truth
from pfnet_core.ops import chamfer_distance
from tiny_completion import TinyConfig


class Tiny(Network):
    input_size = 256

    def __init__(self, config: TinyConfig) -> None:
        super().__init__(config)
        self.config = config
        self.encode = nn.Sequential(nn.Linear(3, 32), nn.ReLU(), nn.Linear(32, config.width))
        self.decode = nn.Linear(config.width, 512 * 3)

    def forward(self, cloud: Tensor, hole: Tensor) -> Prediction:
        code = self.encode(cloud - hole[:, None]).amax(dim=1)
        return Prediction({"fine": hole[:, None] + self.decode(code).unflatten(1, (512, 3))})

    def loss(self, prediction: Prediction, truth: Truth, epoch: int) -> dict[str, Tensor]:
        stray, missed = chamfer_distance(truth.from_frame(prediction.levels["fine"]), truth.removed)
        return {"loss": (stray + missed).mean()}
