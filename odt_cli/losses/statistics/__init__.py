"""What a fitted tree knows of the training rows at each node: one file for each kind of target."""

from odt_cli.losses.base import Loss
from odt_cli.losses.classes import ClassLoss
from odt_cli.losses.policy import Regret
from odt_cli.losses.statistics.base import Statistics
from odt_cli.losses.statistics.classes import ClassStatistics
from odt_cli.losses.statistics.numbers import NumberStatistics
from odt_cli.losses.statistics.rewards import RewardStatistics


def statistics_for(loss: Loss) -> type[Statistics]:
    if isinstance(loss, ClassLoss):
        return ClassStatistics
    return RewardStatistics if isinstance(loss, Regret) else NumberStatistics
