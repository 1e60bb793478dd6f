"""Rolling volatility and drawdown of a panel of daily prices, some of which are missing."""

import numpy as np
import smemkit
from numpy.typing import NDArray

Panel = NDArray[np.float32]
"""A row for each day, and a column for each asset. NaN is a day with no price."""

DAYS_PER_YEAR = 252


def simulated_prices(days: int, assets: int) -> Panel:
    rng = np.random.default_rng(0)
    returns = rng.normal(0.0003, rng.uniform(0.005, 0.03, assets), (days, assets))
    prices: Panel = (100 * np.exp(smemkit.scan(returns, axis=0))).astype(np.float32)
    prices[rng.random(prices.shape) < 0.02] = np.nan
    listing_days = rng.integers(days // 2, size=assets)
    prices[np.arange(days)[:, None] < listing_days] = np.nan
    return prices


def volatility(prices: Panel) -> Panel:
    """Per year, from the last 20 days' returns, if at least 15 are known."""
    returns = np.diff(np.log(prices), axis=0, prepend=np.float32("nan"))
    daily = smemkit.rolling(returns, 20, "std", axis=0, min_count=15)
    return daily * np.float32(DAYS_PER_YEAR**0.5)


def drawdown(prices: Panel) -> Panel:
    """The share of the highest price so far that has been lost."""
    return 1 - prices / smemkit.scan(prices, axis=0, op="max", skip_nan=True)


def main() -> None:
    prices = simulated_prices(days=10 * DAYS_PER_YEAR, assets=500)
    trend = smemkit.ewma(volatility(prices), axis=0, halflife=10)
    losses = drawdown(prices)
    worst = smemkit.reduce(losses, axis=0, op="max", skip_nan=True)
    worst_day = smemkit.reduce(losses, axis=0, op="argmax", skip_nan=True)
    print("asset  recent volatility  worst drawdown  on day")
    for asset in np.argsort(-worst)[:5]:
        print(f"{asset:5}  {trend[-1, asset]:17.1%}  {worst[asset]:14.1%}  {worst_day[asset]:6}")


if __name__ == "__main__":
    main()
