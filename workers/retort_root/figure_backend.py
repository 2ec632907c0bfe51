"""A backend for matplotlib: Agg, whose `show` closes the figures and leaves them to the gallery."""

from matplotlib._pylab_helpers import Gcf
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

from . import figures


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        """An open figure is shown at the end of the cell in any case."""

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        figures.shown.update(figures.open_figures())
        Gcf.destroy_all()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
