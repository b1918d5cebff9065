"""The image pyramid and its fusion with the backbone's maps."""

from torch import Tensor, nn
from torch.nn import functional

from ..recipe import Widths
from .backbone import Maps
from .layers import conv_bn


class Shallow(nn.Module):
    """The network that every level of the image pyramid shares. Its stride is 4."""

    def __init__(self, narrow: int, wide: int) -> None:
        super().__init__()
        self.stem = conv_bn(3, narrow, 7, stride=2)
        self.reduce = conv_bn(narrow, narrow, 1)
        self.mix = conv_bn(narrow, narrow, 3)
        self.expand = conv_bn(narrow, wide, 1)
        self.shortcut = conv_bn(narrow, wide, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """The maps of the half-size and quarter-size images, at strides 8 and 16."""
        half = functional.avg_pool2d(image, 2)
        return self.level(half), self.level(functional.avg_pool2d(half, 2))

    def level(self, image: Tensor) -> Tensor:
        x = functional.max_pool2d(self.stem(image).relu(), 2)
        branch = self.expand(self.mix(self.reduce(x).relu()).relu())
        return functional.relu(branch + self.shortcut(x))


class LateralFusion(nn.Module):
    """One narrow side output, which never feeds the backbone."""

    def __init__(self, channels: tuple[int, ...], widths: Widths, image_pyramid: bool) -> None:
        super().__init__()
        self.shallow = Shallow(widths.shallow, widths.fine) if image_pyramid else None
        self.lateral1 = conv_bn(channels[0], widths.fine, 2, stride=2)
        self.lateral2 = conv_bn(channels[1], widths.fine, 1)
        self.lateral3 = conv_bn(channels[2], widths.coarse, 1)
        self.context = conv_bn(widths.coarse, widths.fine, 3)

    def forward(self, maps: Maps) -> tuple[Tensor, Tensor | None]:
        """The fused map and the pyramid's own, both at stride 8."""
        coarse = self.context(self.lateral3(maps.layer3).relu())
        fine = self.lateral1(maps.layer1) + self.lateral2(maps.layer2)
        half = None
        if self.shallow is not None:
            half, quarter = self.shallow(maps.image)
            coarse, fine = coarse + quarter, fine + half
        return functional.relu(fine + functional.interpolate(coarse, scale_factor=2)), half


class ResidualFusion(nn.Module):
    """The paper's form. It starts as the identity, so a trained DiMP is left as it was."""

    def __init__(self, channels: tuple[int, ...], widths: Widths, image_pyramid: bool) -> None:
        super().__init__()
        self.shallow = Shallow(widths.shallow, widths.fine) if image_pyramid else None
        self.lateral2 = nn.Conv2d(channels[1], widths.fine, 1)
        self.lateral3 = nn.Conv2d(channels[2], widths.fine, 1)
        self.restore2 = nn.Conv2d(widths.fine, channels[1], 1)
        self.restore3 = nn.Conv2d(widths.fine, channels[2], 1)
        for parameter in (*self.restore2.parameters(), *self.restore3.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, maps: Maps) -> Maps:
        fine, coarse = self.lateral2(maps.layer2), self.lateral3(maps.layer3)
        if self.shallow is not None:
            half, quarter = self.shallow(maps.image)
            fine = fine + half + functional.interpolate(quarter, scale_factor=2)
            coarse = coarse + quarter
        return maps._replace(
            layer2=maps.layer2 + self.restore2(fine.relu()),
            layer3=maps.layer3 + self.restore3(coarse.relu()),
        )
