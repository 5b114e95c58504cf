"""What the costmaps of several robots share: the layers, their lock, and a view per footprint."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from astar_planner.costmap.layers.inflation_layer import InflationLayer, InflationOptions
from astar_planner.costmap.layers.stack import LayerStack
from astar_planner.costmap.read_write_lock import ReadWriteLock
from astar_planner.costmap.view import FootprintView
from astar_planner.maps.box import Box


class LayeredCostmap:
    """To change it, take `write_lock`, write to `layers`, and call `update` on those cells."""

    def __init__(self, layers: LayerStack) -> None:
        self.layers = layers
        self._lock = ReadWriteLock()
        # A view lasts as long as a `Costmap` uses it.
        self._views: weakref.WeakValueDictionary[InflationOptions, FootprintView]
        self._views = weakref.WeakValueDictionary()
        self._before_change: set[weakref.WeakMethod[Callable[[], None]]] = set()

    def read_lock(self, while_waiting: Callable[[], object] | None) -> AbstractContextManager[None]:
        """As in `Costmap`."""
        return self._lock.reading(self._repair, while_waiting)

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        """A `with` block during which all other threads wait."""
        with self._lock.writing(self._repair):
            for reference in list(self._before_change):
                if method := reference():
                    method()
            self._before_change.clear()
            yield

    def before_next_change(self, method: Callable[[], None]) -> None:
        """As in `Costmap`."""
        self._before_change.add(weakref.WeakMethod(method, self._before_change.discard))

    def view(self, options: InflationOptions) -> FootprintView:
        """The one view for those options, so that identical robots share their inflation."""
        with self.write_lock():
            view = self._views.get(options)
            if view is None:
                view = self._views[options] = FootprintView(
                    options, InflationLayer(self.layers, options)
                )
            return view

    def update(self, box: Box) -> None:
        """Merges the layers within `box`, and updates every view where the result differs."""
        views = list(self._views.values())
        bands = box.bands(max(view.inflation.band_rows for view in views))
        changed = [part for band in bands if (part := self.layers.merge(band))]
        for view in views:
            view.update(changed)

    def replace(self, layers: LayerStack) -> None:
        """Takes layers of any geometry. If a view refuses them, nothing has changed."""
        inflations = [(view, InflationLayer(layers, view.options)) for view in self._views.values()]
        for view, inflation in inflations:
            if view.inflation.centre_terrain is not None and inflation.centre_terrain is None:
                inflation.build_centre_terrain()
        self.layers = layers
        for view, inflation in inflations:
            view.replace(inflation)

    def _repair(self) -> None:
        """Builds all costs again, after Ctrl-C or a lack of memory stopped a change halfway."""
        self.layers.obstacles.repair()
        self.layers.merge(self.layers.static.grid.bounds)
        self.replace(self.layers)
