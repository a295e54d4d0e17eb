"""No two modules import each other, however indirectly."""

from graphlib import TopologicalSorter

import grimp


def test_there_are_no_import_circles():
    graph = grimp.build_graph("scrapai", cache_dir=None)
    imports = {
        module: graph.find_modules_directly_imported_by(module) - {"scrapai"}
        for module in graph.modules
    }
    assert len([*TopologicalSorter(imports).static_order()]) == len(imports)
