"""DiMP's IoU-Net, which rates candidate boxes. In its names 3 is stride 8 and 4 is stride 16."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from .layers import precise_pool

FINE, COARSE = 8, 16


def unit(inputs: int, outputs: int, size: int = 3, padding: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, padding=padding)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU())


def linear_unit(inputs: int, outputs: int) -> nn.Sequential:
    linear, norm = nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs)
    return nn.Sequential(OrderedDict(linear=linear, bn=norm, relu=nn.ReLU()))


class IouNet(nn.Module):
    def __init__(self, fine: int, coarse: int, width: int, hidden: int) -> None:
        super().__init__()
        self.conv3_1r, self.fc3_1r = unit(fine, width // 2), unit(width // 2, width, padding=0)
        self.conv4_1r = unit(coarse, width)
        self.fc34_3r, self.fc34_4r = unit(2 * width, width, 1, 0), unit(2 * width, width, 1, 0)
        self.conv3_1t, self.conv3_2t = unit(fine, width), unit(width, width)
        self.conv4_1t, self.conv4_2t = unit(coarse, width), unit(width, width)
        self.fc3_rt, self.fc4_rt = linear_unit(25 * width, hidden), linear_unit(9 * width, hidden)
        self.iou_predictor = nn.Linear(2 * hidden, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.get_parameter("bias"))
            elif isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                nn.init.uniform_(layer.weight)

    def describe(self, fine: Tensor, coarse: Tensor, boxes: Tensor) -> Tensor:
        """Both modulations, [N, 2C], of the targets in `boxes` [N, 4]."""
        near = self.fc3_1r(precise_pool(self.conv3_1r(fine), boxes[:, None], 3, FINE)[:, 0])
        far = precise_pool(self.conv4_1r(coarse), boxes[:, None], 1, COARSE)[:, 0]
        joined = torch.cat([near, far], 1)
        return torch.cat([self.fc34_3r(joined), self.fc34_4r(joined)], 1).flatten(1)

    def forward(self, fine: Tensor, coarse: Tensor, description: Tensor, boxes: Tensor) -> Tensor:
        """The quality, [N, K], of `boxes` [N, K, 4]."""
        for_fine, for_coarse = description[:, :, None, None].chunk(2, 1)
        near = precise_pool(self.conv3_2t(self.conv3_1t(fine)) * for_fine, boxes, 5, FINE)
        far = precise_pool(self.conv4_2t(self.conv4_1t(coarse)) * for_coarse, boxes, 3, COARSE)
        near, far = near.flatten(2).flatten(0, 1), far.flatten(2).flatten(0, 1)
        hidden = torch.cat([self.fc3_rt(near), self.fc4_rt(far)], 1)
        with torch.autocast(hidden.device.type, enabled=False):
            quality: Tensor = self.iou_predictor(hidden.float())
        return quality.view(boxes.shape[:2])
