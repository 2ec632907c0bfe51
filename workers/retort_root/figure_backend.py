"""A backend for matplotlib: Agg, whose `show` leaves the figures to the end of the cell."""

from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

from . import figures


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        figures.shown[self.num] = self.canvas.figure


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
